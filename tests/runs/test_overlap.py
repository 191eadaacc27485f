"""Where a GPU trains behind the host's back, runs still repeat, resume and save whole. A CPU stands in."""

import errno
import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from prometheus_client import CollectorRegistry

from demar.cluster.learner import _Follower
from demar.cluster.learner_series import LearnerSeries
from demar.stopping import Stopped
from demar_actor.actor import Actor
from demar_coordinator.checkpoint import Checkpoint
from demar_core.errors import RunFolderError
from demar_learner.learner import Learner
from learning import CPU, REAL, make_settings, random_episodes
from small_runs import Killed, assert_same_run, on_call, train_small

pytestmark = pytest.mark.usefixtures("no_charts")

TASK = "mpe/simple_spread"


@pytest.fixture(autouse=True, scope="module")
def running_ahead():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "runs_ahead", True)
        yield


@pytest.fixture(scope="module")
def unbroken(running_ahead, tmp_path_factory):
    return train_small(TASK, tmp_path_factory.mktemp("unbroken"))


def test_a_round_is_played_with_the_weights_from_before_the_last_rounds_updates(tmp_path, monkeypatch):
    played, trained, collect, ingest = [], [], Actor.collect, Learner.ingest

    def watched_collect(actor, assignment, episodes):
        played.append(assignment.weights.agents)
        return collect(actor, assignment, episodes)

    def watched_ingest(learner, episodes):
        trained.append(learner.weights().agents)
        return ingest(learner, episodes)

    monkeypatch.setattr(Actor, "collect", watched_collect)
    monkeypatch.setattr(Learner, "ingest", watched_ingest)
    rows = train_small(TASK, tmp_path, steps=800).metrics
    assert np.array_equal(played[1:], trained[:-1]) and not np.array_equal(played[-1], trained[-1])
    assert [row["episodes"] - row["updates"] for row in rows] == [2, 2]  # only the warm-up is unpaid


@pytest.mark.parametrize(("owner", "method", "call"), [(Actor, "collect", 7), (Learner, "tick", 10)])
def test_a_stopped_run_resumes_exactly(unbroken, tmp_path, monkeypatch, owner, method, call):
    on_call(monkeypatch, owner, method, call, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(Stopped):
        train_small(TASK, tmp_path, checkpoint={"every_seconds": 0})
    assert_same_run(train_small(TASK, tmp_path), unbroken)


def test_a_slow_save_holds_the_run_as_it_was_when_it_began(unbroken, tmp_path, monkeypatch):
    may_write = threading.Event()

    def kill():
        may_write.set()
        raise Killed

    on_call(monkeypatch, Checkpoint, "save", 4, lambda: may_write.wait(60))
    on_call(monkeypatch, Actor, "collect", 15, kill)  # by then, the saved episodes have left replay
    with pytest.raises(Killed):
        train_small(TASK, tmp_path, checkpoint={"every_seconds": 0})
    assert_same_run(train_small(TASK, tmp_path), unbroken)


def test_a_save_that_fails_in_the_background_ends_the_run(tmp_path, monkeypatch):
    def fill_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    on_call(monkeypatch, Checkpoint, "save", 2, fill_disk)
    with pytest.raises(RunFolderError, match="No space left"):
        train_small(TASK, tmp_path, checkpoint={"every_seconds": 0})


def test_a_clusters_learner_reports_before_its_updates_unless_an_evaluation_is_due():
    settings, reported = make_settings(), []
    epoch = SimpleNamespace(
        start=SimpleNamespace(cursor=0), report=lambda _, __, news: reported.append(news[2].updates)
    )
    learner = Learner(REAL, settings, CPU)
    follower = _Follower(learner, epoch, None, settings, LearnerSeries(CollectorRegistry()))
    for evaluates in (False, False, True, False):
        follower._train(random_episodes(REAL, 3, np.random.default_rng(0)), evaluates)
    assert (reported, learner.updates) == ([0, 3, 9, 9], 12)
