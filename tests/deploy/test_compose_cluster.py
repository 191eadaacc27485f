"""The cluster of docker-compose.yml, run as processes and watched by a real Prometheus."""

import json
import math
import re
import time
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
import redis
import yaml

from demar_coordinator.run_folder import RunFolder
from deploy.compose_processes import ROOT, Compose, Image

MONITORING = ROOT / "deploy/monitoring"
PATIENCE = 300  # seconds; enough to compile every kernel on a busy machine

SETTINGS = """--config 'small run.yaml' steps=1e9 env.args.size=10 env.args.max_steps=30"""
SMALL_RUN = {
    "actor": {"envs": 2},
    "learner": {"hidden": 16, "batch_size": 4, "updates_per_episode": 1},
    "replay": {"warmup": 2, "max_lag": 8},
    "evaluation": {"every": 600},
    "checkpoint": {"every_seconds": 1e6},  # so that only stopping saves the progress
}


def test_the_compose_cluster_trains_fills_every_panel_and_stops_cleanly(tmp_path):
    # One test, since starting the cluster is most of the cost and stopping it must come last.
    work = tmp_path / "my project"
    work.mkdir()
    (work / "small run.yaml").write_text(yaml.safe_dump(SMALL_RUN))
    image = Image(tmp_path / "image")
    compose = Compose(tmp_path, image, {"DEMAR_FOLDER": str(work), "DEMAR_ARGS": SETTINGS})
    try:
        compose.up()
        wait_until_every_query_has_data(compose)
        check_alerts(compose)
        check_health(compose)
        check_that_strangers_are_refused(compose)
        check_that_the_wheel_is_what_runs(compose, image)
        step = query(compose, "demar_steps")[0]
        codes = compose.stop()
    finally:
        compose.kill()
        print(compose.logs())

    services = ("coordinator", "replay", "learner", "actor", "actor-2")
    assert codes == {"setup": 0, "redis": 0, "prometheus": 0} | dict.fromkeys(services, 143)
    assert "Traceback" not in compose.logs()
    [run] = map(RunFolder, (work / "runs").iterdir())
    assert (run.settings().task, run.settings().actor.envs, run.settings().steps) == ("grid/pass", 2, 10**9)
    assert run.read_metrics()
    assert run.checkpoint.part("coordinator")["counts"][0] >= step > 0
    written = compose.logs().encode() + b"".join(p.read_bytes() for p in run.path.rglob("*") if p.is_file())
    assert not any(secret.encode() in written for secret in secrets(compose))


def wait_until_every_query_has_data(compose):
    deadline = time.monotonic() + PATIENCE
    everyone_is_scraped = ["sum(up) == 5", 'sum(up{job="actor"}) == 2']
    expressions = [*panel_queries(), *series_in_alerts(), *everyone_is_scraped]
    while True:
        time.sleep(1)
        assert compose.exited() == {"setup"}
        try:
            empty = [expression for expression in expressions if not query(compose, expression)]
        except ConnectionError:
            empty = ["Prometheus is not ready"]
        if not empty:
            return
        assert time.monotonic() < deadline, f"No data for {empty}"


def panel_queries():
    panels = json.loads((MONITORING / "grafana/dashboards/demar.json").read_text())["panels"]
    # Grafana's shortest rate interval is four scrapes.
    expressions = [
        target["expr"] for panel in panels if panel["type"] != "row" for target in panel["targets"]
    ]
    return [expression.replace("$__rate_interval", "20s") for expression in expressions]


def alert_rules():
    [group] = yaml.safe_load((MONITORING / "prometheus/alerts.yml").read_text())["groups"]
    return group["rules"]


def series_in_alerts():
    """A quiet alert has no result, and nor has one with a misspelt series. So each series is asked for."""
    return {name for rule in alert_rules() for name in re.findall(r"\b(?:demar_\w+|up\{.*?\})", rule["expr"])}


def check_alerts(compose):
    for rule in alert_rules():
        query(compose, rule["expr"])
    [group] = ask_prometheus(compose, "rules")["groups"]
    assert {rule["name"]: (rule["health"], rule["state"] == "firing") for rule in group["rules"]} == {
        rule["alert"]: ("ok", False) for rule in alert_rules()
    }


def check_health(compose):
    checks = {
        name: compose.execute(name, container.service["healthcheck"]["test"][1:])
        for name, container in compose.containers.items()
        if name in ("coordinator", "replay", "learner", "actor")
    }
    checks["status"] = compose.execute("replay", ["demar", "status"])
    for name, check in checks.items():
        output, _ = check.communicate(timeout=PATIENCE)
        assert check.returncode == 0, (name, output)


def check_that_strangers_are_refused(compose):
    for name in ("coordinator", "replay", "learner", "actor"):
        assert get(compose.address(name, 9400), "/metrics")[0] == 401
    url = f"redis://{compose.address('redis', 6379)}"
    with redis.Redis.from_url(url) as stranger, pytest.raises(redis.AuthenticationError):
        stranger.ping()
    with redis.Redis.from_url(url, password=secrets(compose)[1]) as client:
        assert client.config_get("appendonly") == {"appendonly": "yes"}


def check_that_the_wheel_is_what_runs(compose, image):
    """A package that the wheel lacked would be found in the checkout, unnoticed."""
    packages = [path.parent.name for path in ROOT.glob("*/demar*/__init__.py")]
    code = f"from importlib.util import find_spec\nfor name in {packages}: print(find_spec(name).origin)"
    found, _ = compose.execute("actor", ["python", "-c", code]).communicate(timeout=PATIENCE)
    assert found.splitlines() == [str(image.packages / name / "__init__.py") for name in packages]


def secrets(compose):
    mounts = compose.containers["replay"].mounts
    return (mounts["/secrets/cluster"] / "token").read_text(), (
        mounts["/secrets/redis"] / "password"
    ).read_text()


def query(compose, expression):
    """The finite values of an expression."""
    values = [
        float(found["value"][1]) for found in ask_prometheus(compose, "query", query=expression)["result"]
    ]
    return [value for value in values if math.isfinite(value)]


def ask_prometheus(compose, endpoint, **parameters):
    status, body = get(compose.address("prometheus", 9090), f"/api/v1/{endpoint}?{urlencode(parameters)}")
    if status == 503:
        raise ConnectionError(body)
    assert status == 200, (parameters, body)
    return json.loads(body)["data"]


def get(address, path):
    connection = HTTPConnection(address, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()
