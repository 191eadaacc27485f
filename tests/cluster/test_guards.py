"""Callers and addresses that are refused: each gets its reason, and the service carries on."""

import socket
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection

import pytest

from clusters import Service, environment, short_folder, until
from demar_core.errors import ClusterError, DemarError
from demar_proto import link
from demar_proto.access import MAX_MESSAGE_BYTES, Access
from demar_proto.link import Refused
from demar_proto.monitoring import exposing
from demar_proto.serving import serving_health
from demar_proto.wire import coordinator_pb2 as wire
from redis_server import free_port
from served_coordinator import ServedCoordinator
from small_runs import TOYS, command, run

TOKEN = "the right tøken"
RIGHT = Access(TOKEN)


@pytest.fixture(scope="module")
def coordinator(tmp_path_factory):
    with ServedCoordinator(tmp_path_factory.mktemp("run"), RIGHT) as served:
        yield served


@pytest.fixture
def served(coordinator):
    yield coordinator
    assert coordinator.client(RIGHT).describe_once(60).id == coordinator.run.id


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        yield holder.getsockname()[1]


def error_of(*words, **variables):
    """What a command says as it fails, which must be one line."""
    result = run(command(*words), env=environment(**variables))
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: ")
    return line


@pytest.mark.parametrize(("name", "token"), [("actor", "a wrong one"), ("learner", ""), ("status", "wrong")])
def test_a_wrong_or_missing_token(served, name, token):
    error = error_of(name, f"--coordinator={served.address}", DEMAR_TOKEN=token)
    assert error.endswith(
        f"coordinator at {served.address}: the token is wrong or missing. Check DEMAR_TOKEN."
    )


def test_status_takes_the_token_from_a_file_and_health_needs_none(served, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\n", encoding="utf-8")
    status = run(command("status", served.folder.path), env=environment(DEMAR_TOKEN_FILE=tmp_path / "token"))
    assert "0 of 1,000" in status.stdout
    assert run(command("health", served.address), env=environment()).returncode == 0


def test_a_caller_from_another_run(served):
    with pytest.raises(Refused, match=f"serves run {served.run.id}, .* another run, 1234"):
        served.client(RIGHT, run="1234").join()


def test_the_address_of_another_kind_of_service():
    with serving_health("127.0.0.1:0", Access()) as address:
        assert "another kind of service listens there" in error_of("actor", f"--coordinator={address}")


def test_a_caller_of_another_version(served):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(link, "VERSION", "0.0.0")
        client = served.client(RIGHT)
    with pytest.raises(Refused, match=r"the caller runs 0\.0\.0\. Install one version"):
        client.describe()


def test_an_oversized_message(served):
    client = served.client(RIGHT)
    with pytest.raises(Refused, match=f"larger than max.* {MAX_MESSAGE_BYTES}"):
        client.link.call(partial(client.stub.Report, wire.Progress(weights=bytes(MAX_MESSAGE_BYTES))))


def test_a_port_in_use(served, tmp_path):
    words = [f"{TOYS}:steady", f"--out={tmp_path}", f"--replay=unix:{tmp_path}/replay"]
    error = error_of("coordinator", *words, f"--listen={served.address}")
    assert f"Cannot listen on {served.address}: the port is in use" in error
    assert not (tmp_path / "config.yaml").exists()


@pytest.mark.parametrize("serve", [serving_health, exposing])
def test_health_and_metrics_ports_in_use(serve, taken_port):
    with pytest.raises(ClusterError, match="in use"), serve(f"127.0.0.1:{taken_port}", Access()):
        pass


# In the next two, the port is taken: a service that tried to bind it would give another error.
@pytest.mark.parametrize("serve", [serving_health, exposing])
def test_health_and_metrics_beyond_loopback_need_a_token(serve, taken_port):
    with pytest.raises(ClusterError, match="needs a token"), serve(f"0.0.0.0:{taken_port}", Access()):
        pass


def test_services_beyond_loopback_need_a_token(taken_port, tmp_path):
    listen, absent = f"--listen=0.0.0.0:{taken_port}", f"unix:{tmp_path}/absent"
    words = [f"{TOYS}:steady", f"--out={tmp_path / 'run'}", f"--replay={absent}"]
    assert "needs a token" in error_of("coordinator", *words, listen)
    assert "needs a token" in error_of("replay", f"--coordinator={absent}", listen)
    assert not list(tmp_path.iterdir())


def test_metrics_need_the_token():
    def scrape(port, **headers):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", "/metrics", headers=headers)
        with connection.getresponse() as response:
            return response.status, b"process_" in response.read()

    port = free_port()
    with exposing(f"127.0.0.1:{port}", RIGHT):
        assert scrape(port) == scrape(port, Authorization="Bearer wrong") == (401, False)
        assert scrape(port, Authorization=f"Bearer {TOKEN}".encode())[0] == 200


def make_certificate(folder, name, host):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    words = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}".split()
    made = run(["openssl", *words, "-addext", f"subjectAltName={host}", "-keyout", key, "-out", certificate])
    assert made.returncode == 0, made.stderr
    return certificate.read_bytes(), key.read_bytes()


def test_tls_works_and_each_mismatch_is_explained(served, tmp_path):
    ours, key = make_certificate(tmp_path, "ours", "IP:127.0.0.1")
    misnamed, other_key = make_certificate(tmp_path, "misnamed", "DNS:elsewhere.invalid")
    with (
        ServedCoordinator(tmp_path / "a", Access(TOKEN, None, ours, key)) as secure,
        ServedCoordinator(tmp_path / "b", Access(TOKEN, None, misnamed, other_key)) as elsewhere,
    ):
        for server, authority, cause in [
            (secure, None, "If it uses TLS, set DEMAR_TLS_CA"),
            (secure, misnamed, "DEMAR_TLS_CA does not vouch for it"),
            (secure, b"no certificate", "is not a PEM certificate"),
            (elsewhere, misnamed, "does not name the host"),
            (served, ours, "it does not use TLS"),
        ]:
            with pytest.raises(Refused, match=cause):
                server.client(Access(TOKEN, authority)).describe_once(60)
        variables = environment(DEMAR_TOKEN=TOKEN, DEMAR_TLS_CA=tmp_path / "ours.pem")
        assert "0 of 1,000" in run(command("status", f"--coordinator={secure.address}"), env=variables).stdout
    unpaired = Access(TOKEN, None, ours, other_key)
    with pytest.raises(ClusterError, match="not a PEM pair"), serving_health("127.0.0.1:0", unpaired):
        pass


def test_services_say_what_they_wait_for_and_stop_cleanly_meanwhile():
    with short_folder() as folder, ExitStack() as stack:

        def start(name, *words):
            service = Service(command(name, *words), folder / f"{name}.log", **variables)
            return stack.enter_context(service)

        variables, absent = {"DEMAR_REDIS_URL": f"unix://{folder}/no-redis"}, f"unix:{folder}/absent"
        address, replay = f"unix:{folder}/coordinator", f"unix:{folder}/replay"
        run_words = [f"{TOYS}:steady", f"--out={folder / 'run'}", f"--replay={replay}"]
        reasons = {  # in the order of stopping, so that replay stops while the coordinator is away
            start("coordinator", *run_words, f"--listen={address}"): "s. No learner has reported lately.",
            start("replay", f"--coordinator={address}", f"--listen={replay}"): "Cannot reach Redis at",
            start("learner", f"--coordinator={absent}"): f"s. No service from the coordinator at {absent}",
            start("actor", f"--coordinator={absent}"): f"s. No service from the coordinator at {absent}",
        }
        assert "No service from" in error_of("health", absent)
        until(lambda: all(reason in service.output for service, reason in reasons.items()), "the reasons")
        for service in reasons:
            service.process.terminate()
            assert service.wait() == 143
            assert "Traceback" not in service.output


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Cannot use redis://:hunter2@host:1/0.", "Cannot use redis://:***@host:1/0."),
        ("'rediss://me:hun@ter/2@host' is wrong", "'rediss://me:***@host' is wrong"),
        ("unix:///socket?password=hunter2&db=1", "unix:///socket?password=***&db=1"),
        ("redis://host:1/0 is fine", "redis://host:1/0 is fine"),
    ],
)
def test_errors_hide_passwords(message, shown):
    assert str(DemarError(message)) == shown
