"""The deployment's files and scripts, without a cluster."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from deploy.compose_processes import ROOT, read_services

DEPLOY = ROOT / "deploy"
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can become another user")


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=False, **options)


def test_alerts_fire_when_they_should_and_only_then():
    cases = ROOT / "tests/deploy/alerts.yml"
    result = run("promtool", "test", "rules", cases)
    assert result.returncode == 0, result.stdout + result.stderr
    alerts = re.findall(r"alert: (\w+)", (DEPLOY / "monitoring/prometheus/alerts.yml").read_text())
    assert set(alerts) == set(re.findall(r'alertname="(\w+)"', cases.read_text()))


def test_prometheus_accepts_its_settings_as_shipped():
    result = run(
        "promtool", "check", "config", "--syntax-only", DEPLOY / "monitoring/prometheus/prometheus.yml"
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_panels_use_the_provisioned_source_and_do_not_overlap():
    grafana = DEPLOY / "monitoring/grafana"
    [source] = yaml.safe_load((grafana / "datasources/prometheus.yml").read_text())["datasources"]
    panels = json.loads((grafana / "dashboards/demar.json").read_text())["panels"]
    assert {panel["datasource"]["uid"] for panel in panels if panel["type"] != "row"} == {source["uid"]}
    assert len({panel["id"] for panel in panels}) == len(panels)
    cells = [
        (place["x"] + across, place["y"] + down)
        for place in (panel["gridPos"] for panel in panels)
        for across in range(place["w"])
        for down in range(place["h"])
    ]
    assert len(set(cells)) == len(cells)


def test_compose_publishes_only_the_two_pages_and_only_on_loopback():
    published = {name: service["ports"] for name, service in read_services({}).items() if "ports" in service}
    assert published == {"grafana": ["127.0.0.1:3000:3000"], "prometheus": ["127.0.0.1:9090:9090"]}


def test_the_files_that_compose_mounts_exist():
    """Docker would mount an empty folder in a missing one's place."""
    volumes = [volume for service in read_services({}).values() for volume in service["volumes"]]
    sources = [volume.split(":")[0] for volume in volumes if str(volume).startswith("./")]
    assert sources
    assert [source for source in sources if not (ROOT / source).exists()] == []


def test_the_image_is_built_from_admitted_files_and_by_default_without_starcraft():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    admitted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copied = re.findall(r"^COPY (?:--chmod=\d+ )?(\w\S*?)(?:/\*\.py)? ", dockerfile, re.MULTILINE)
    assert "deploy/requirements-starcraft.txt" in copied
    assert set(copied) <= set(admitted)
    assert re.findall(r"^FROM (.+)", dockerfile, re.MULTILINE)[-1] == "services"


def test_the_starcraft_override_agrees_with_its_image():
    override = yaml.safe_load((DEPLOY / "compose.starcraft.yml").read_text())["services"]
    ours = {name for name, service in read_services({}).items() if service["image"].startswith("demar:")}
    assert {name: service["image"] for name, service in override.items()} == dict.fromkeys(
        ours, "demar:starcraft"
    )
    stage = (DEPLOY / "Dockerfile").read_text().split(f" AS {override['setup']['build']['target']}\n")[1]
    venv, game = re.search(r"-m venv (\S+)", stage)[1], re.search(r"ENV SC2PATH=(\S+)", stage)[1]
    assert f"env.python={venv}/bin/python" in override["coordinator"]["environment"]["DEMAR_ARGS"].split()
    for name in ("coordinator", "actor"):
        assert [volume["target"] for volume in override[name]["volumes"]] == [game]


def test_kubernetes_runs_what_compose_runs():
    """Only Compose's commands are tried on a live cluster."""
    services = read_services({"DEMAR_TASK": "$(DEMAR_TASK)", "DEMAR_LEARNER_THREADS": "$(CORES)"})

    def container(name):
        workload = next(yaml.safe_load_all((DEPLOY / f"kubernetes/base/{name}.yaml").read_text()))
        return workload["spec"]["template"]["spec"]["containers"][0]

    for name in ("coordinator", "replay", "learner", "actor"):
        assert container(name)["args"] == (services[name].get("entrypoint") or services[name]["command"])
    for name in ("redis", "prometheus", "grafana"):
        assert container(name)["image"] == services[name]["image"]


def test_secrets_are_made_once_and_are_not_printed(tmp_path):
    def make(folder):
        result = run(sys.executable, DEPLOY / "container/make_secrets.py", folder, umask=0o077)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
        assert {path.stat().st_mode & 0o777 for path in folder.glob("*/*")} == {0o644}
        return {path.name: path.read_text() for path in folder.glob("*/*")}

    first, other = make(tmp_path / "first"), make(tmp_path / "other")
    assert len({first["token"], first["password"], other["token"], other["password"]}) == 4
    (tmp_path / "first/redis/redis.conf").unlink()  # as if the first start had been cut short
    assert make(tmp_path / "first") == first


def start_coordinator(folder, arguments, *command):
    (folder / "runs").mkdir(exist_ok=True)
    script, environment = DEPLOY / "container/start_coordinator.py", os.environ | {"DEMAR_ARGS": arguments}
    return run(sys.executable, script, *command, cwd=folder, env=environment)


def test_settings_reach_the_coordinator_as_text(tmp_path):
    words = ["a=$(touch ran)", "b=`id`;c>d", "e=$HOME", "*", "f=[1, 2]", "g=#1"]
    result = start_coordinator(
        tmp_path, "'a=$(touch ran)' b=`id`;c>d e=$HOME * f='[1, 2]' g=#1", "printf", r"%s\n"
    )
    assert result.stdout.splitlines() == words


def test_an_open_quote_in_the_settings_is_explained(tmp_path):
    result = start_coordinator(tmp_path, "env.args.name='a", "true")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: DEMAR_ARGS cannot be split")


@as_root
@pytest.mark.parametrize(
    ("of_folder", "of_runs", "expected"),
    [(1234, 0, 1234), (1234, 1234, 1234), (0, 4321, 4321), (0, 0, 0)],
    ids=["runs made by Docker", "the user's runs", "a shared checkout", "rootless"],
)
def test_the_run_is_written_as_the_hosts_user(tmp_path, of_folder, of_runs, expected):
    (tmp_path / "runs").mkdir()
    tmp_path.chmod(0o755)
    os.chown(tmp_path, of_folder, of_folder)
    os.chown(tmp_path / "runs", of_runs, of_runs)
    result = start_coordinator(tmp_path, "runs/written", shutil.which("touch"))
    assert result.returncode == 0, result.stderr
    for path in (tmp_path / "runs", tmp_path / "runs/written"):
        assert (path.stat().st_uid, path.stat().st_gid) == (expected, expected)


@pytest.mark.parametrize(
    ("present", "user", "expected"),
    [
        (["redis-server", "prometheus", "promtool", "apt-get"], 0, []),
        (["prometheus", "promtool", "apt-get", "sudo"], 0, ["apt-get redis-server"]),
        (["prometheus", "promtool", "apt-get", "sudo"], 1000, ["sudo redis-server"]),
        (["prometheus", "promtool", "brew"], 1000, ["brew redis"]),
        (["prometheus", "promtool", "apt-get"], 1000, None),
    ],
)
def test_missing_servers_are_installed_by_what_the_system_has(tmp_path, present, user, expected):
    stand_ins = dict.fromkeys(present, 'echo "${0##*/} $*"') | {"id": f"echo {user}", "systemctl": ":"}
    for name, body in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "env").symlink_to(shutil.which("env"))
    result = run("/bin/sh", DEPLOY / "install_servers.sh", env={"PATH": str(tmp_path)})
    if expected is None:
        assert (result.returncode, "Put redis-server on PATH" in result.stderr) == (1, True)
    else:
        installs = [line.split() for line in result.stdout.splitlines() if " install " in line]
        assert (result.returncode, [f"{words[0]} {words[-1]}" for words in installs]) == (0, expected)
