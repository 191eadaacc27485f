"""`demar train --actors N`. A cluster takes seconds to start, so each run here serves several checks."""

import math
import signal
import tempfile
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest

import demar
from campaign.cluster import TASK as TAGGED
from clusters import Service, describe, environment, is_alive, short_folder, until
from demar.cluster.processes import workspace
from demar_coordinator.run_folder import RunFolder
from demar_coordinator.shared_run import ClusterNote
from redis_server import RedisServer
from small_runs import TOYS, command, contents, run, train_command, train_small

ENDLESS = 10**9
PASSWORD, TOKEN = "hunter2-for-redis", "hunter2-for-services"


@pytest.fixture
def temp(monkeypatch, tmp_path_factory):
    """The temporary folder of every launcher. No file there, and no process that uses it, may remain."""
    tmp_path_factory.getbasetemp()  # or pytest would put its own folders in this one
    with short_folder() as folder:
        monkeypatch.setenv("TMPDIR", str(folder))
        monkeypatch.setattr(tempfile, "tempdir", str(folder))
        try:
            yield folder
            assert leftovers(folder) == []
        finally:
            for process in users_of(folder):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def users_of(folder):
    """The processes that a test has started, including orphans."""
    return [
        process
        for process in psutil.process_iter(["environ", "cwd"])
        if (process.info["environ"] or {}).get("TMPDIR") == str(folder)
        or (process.info["cwd"] or "").startswith(str(folder))  # Redis overwrites its environment
    ]


def leftovers(folder):
    return [*folder.glob("demar-*"), *filter(is_alive, users_of(folder))]


class Launcher(Service):
    def __init__(self, task, out, actors, variables=(), config=None, **changes):
        self.folder = RunFolder(out)
        words = [
            *train_command(task, out, **changes),
            f"--actors={actors}",
            *([f"--config={config}"] if config else []),
        ]
        super().__init__(words, out.with_suffix(".log"), **dict(variables))

    @property
    def address(self):
        return ClusterNote.of(self.folder).address

    def wait_for(self, condition, awaited):
        def look():
            assert self.process.poll() is None, self.output
            state = self.address and describe(self.address)
            return state if state and condition(state) else None

        return until(look, awaited)

    def train_on(self, steps):
        start = self.wait_for(lambda state: state.has_learner, "a learner").step
        return self.wait_for(lambda state: state.step >= start + steps, "progress")

    def children(self, word=""):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):  # it has just been killed
                if not word or word in [*child.cmdline()[:5], child.name()]:
                    found.append(child)
        return found


@contextmanager
def saved_by(launcher, number):
    """The signal, sent after the block, ends the launcher with all progress saved."""
    yield
    state = launcher.train_on(100)
    launcher.process.send_signal(number)
    assert launcher.wait() == 128 + number
    assert launcher.output.endswith("Stopped. The same command resumes from the last checkpoint.\n")
    saved = launcher.folder.checkpoint.part("coordinator")
    assert saved["counts"][0] >= state.step
    assert launcher.folder.read_metrics() == saved["history"]
    assert launcher.folder.report.exists()
    assert "Traceback" not in launcher.output


def test_a_run_moves_between_embedded_and_cluster_and_outlives_its_processes(temp, tmp_path):
    task, out = "grid/pass", tmp_path / "run"
    changes = {"steps": ENDLESS, "checkpoint.every_seconds": 1e6, "replay.max_lag": 16}
    embedded = train_small(task, out, steps=800).metrics
    files = {path.name for path in out.iterdir()}

    with Launcher(task, out, 2, **changes) as launcher, saved_by(launcher, signal.SIGINT):
        launcher.wait_for(lambda state: state.actors == 2 and state.step > 1000, "both actors")
        for words in (["status"], ["status", out]):
            status = run(command(*words), env=environment()).stdout
            assert f"{task}, method demar, seed 0: training" in status
            assert f"of {ENDLESS:,}; checkpoint at {embedded[-1]['step']:,}" in status
        assert run(command("health", launcher.address), env=environment()).returncode == 0
        launcher.children("actor")[0].kill()
        launcher.children("redis-server")[0].terminate()  # it exits with 0, as if its work were done
        for ending in ("was killed by signal 9", "The Redis server exited with status 0"):
            until(lambda ending=ending: f"{ending}. Restarting it." in launcher.output, "a restart")
        assert len(launcher.children("actor")) == 2
        launcher.train_on(30 * 32)  # more than was in replay
    assert leftovers(temp) == []

    stopped = launcher.folder.read_metrics()
    step = launcher.folder.checkpoint.part("coordinator")["counts"][0]
    finished = train_small(task, out, steps=step + 400).metrics
    extended = train_small(task, out, steps=step + 4800, actors=2).metrics

    for earlier, later in ((embedded, stopped), (stopped, finished), (finished, extended)):
        assert later[: len(earlier)] == earlier
        assert len(later) > len(earlier)
    assert {tuple(row) for row in extended} == {tuple(embedded[-1])}
    assert {path.name for path in out.iterdir()} == files | {"cluster.json"}
    steps, last = [row["step"] for row in extended], extended[-1]
    assert steps == sorted(set(steps))
    assert last["step"] >= step + 4800
    updates, episodes = (last[name] - finished[-1][name] for name in ("updates", "episodes"))
    assert updates / episodes == pytest.approx(1, rel=0.05)
    assert demar.load_policy(out).member == last["member"]


def test_two_runs_share_a_redis_without_mixing_or_showing_secrets(temp, tmp_path):
    def launch(length, steps, **variables):
        config = tmp_path / f"{length}.yaml"
        url = redis.url if variables else redis.url.replace("//", f"//:{PASSWORD}@")
        config.write_text(f"replay.redis_url: {url}")
        arguments = {"length": length, "pause": 0.05 if steps == ENDLESS else 0}  # leaves the other room
        changes = {"steps": steps, "env": {"args": arguments}, "replay": {"capacity": 100_000}}
        variables["DEMAR_TOKEN"] = TOKEN
        return Launcher(TAGGED, tmp_path / f"run{length}", 1, variables, config, **changes)

    with (
        RedisServer(tmp_path / "redis", password=PASSWORD) as redis,
        launch(5, ENDLESS) as endless,
        saved_by(endless, signal.SIGTERM),
    ):
        run_id = endless.train_on(100).id
        with launch(6, 1200, DEMAR_REDIS_PASSWORD=PASSWORD) as short:
            short.wait_for(lambda state: True, "the second run")
            commands = [process.cmdline() for process in [*endless.children(), *short.children()]]
            assert short.wait() == 0
        assert {key.split(b":")[1].decode() for key in redis.client.keys()} == {run_id}  # noqa: SIM118

    assert short.output.endswith(f"Report: {short.folder.report}\n")
    assert "Restarting" not in short.output
    for launcher, length in ((endless, 5), (short, 6)):
        segments = launcher.folder.checkpoint.segments().values()
        assert {int(steps) for get in segments for steps in get()["steps"]} == {length}
        assert "hunter2" not in launcher.output + str(commands)
        assert not any(b"hunter2" in data for data in contents(launcher.folder.path).values())


def test_actors_and_the_run_folder_get_arguments_that_json_would_change(temp, tmp_path):
    arguments = {"pay": {0: 2, 1: np.float64(2)}, "most": math.inf}
    settings = {"steps": 20, "threads": 1, "env": {"args": arguments}}
    result = demar.train(f"{TOYS}:Paying", out=tmp_path, actors=1, progress=False, **settings)
    assert result.metrics[-1]["return"] == 10
    assert RunFolder(tmp_path).settings().env.args == arguments


def test_actors_close_their_environments_when_the_run_is_stopped(temp, tmp_path):
    marks = tmp_path / "marks"
    marks.mkdir()
    changes = {"steps": ENDLESS, "env.args.folder": str(marks), "env.workers": 2}
    with (
        Launcher(f"{TOYS}:Marking", tmp_path / "run", 1, **changes) as launcher,
        saved_by(launcher, signal.SIGINT),
    ):
        launcher.train_on(100)
        assert len(list(marks.iterdir())) == 4
    assert list(marks.iterdir()) == []


def test_a_killed_launcher_leaves_nothing_behind(temp, tmp_path):
    with Launcher(f"{TOYS}:steady", tmp_path / "run", 1, steps=ENDLESS, env={"workers": 1}) as launcher:
        launcher.train_on(1)
        assert {*launcher.children()} <= {*leftovers(temp)}
        launcher.kill()
    until(lambda: not leftovers(temp), "the cluster to go")


def test_divergence_keeps_the_checkpoint_and_the_episodes_after_it(temp, tmp_path):
    out, wild = tmp_path / "run", {"learner": {"learning_rate": 1e30}}
    with RedisServer(tmp_path / "redis") as redis:
        with pytest.raises(demar.DivergedError, match=r"diverged at step \d.*not finite.*is intact"):
            train_small("mpe/simple_spread", out, actors=1, replay={"redis_url": redis.url}, **wild)
        assert redis.client.keys()
    RunFolder(out).checkpoint.verify()
    assert demar.load_policy(out).member in (0, 1)


def test_an_environment_that_keeps_failing_ends_the_run_with_its_message(temp, tmp_path):
    with pytest.raises(demar.ClusterError, match=r"actor 1 keeps failing.* reward of agent .* not finite"):
        train_small(f"{TOYS}:faulty", tmp_path, actors=1, env={"args": {"field": "reward", "after": 30}})
    assert RunFolder(tmp_path).checkpoint.part("learner")["mirror"]["count"] > 0
    assert "not finite" in RunFolder(tmp_path).failure().message
    assert "keeps failing" in RunFolder(tmp_path).report.read_text()


def test_a_temporary_folder_that_is_too_deep_for_sockets(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / ("deep" * 20)))
    with pytest.raises(demar.ClusterError, match="Set TMPDIR"):
        train_small(f"{TOYS}:steady", tmp_path, actors=1)


@pytest.mark.parametrize("name", ["a#b", "a?b", "a%20b"])
def test_a_temporary_folder_whose_path_would_be_misread_as_a_url(name, monkeypatch):
    with short_folder() as folder:
        monkeypatch.setattr(tempfile, "tempdir", str(folder / name))
        with pytest.raises(demar.ClusterError, match=r"Set TMPDIR .* has no #"), workspace():
            pass
