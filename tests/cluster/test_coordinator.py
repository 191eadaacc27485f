"""What `coordinator.proto` promises, through a real server."""

import sys
import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import grpc
import pytest

from clusters import until
from demar.cluster.status import status_of
from demar_coordinator.evaluation import with_success
from demar_coordinator.feed import Feed, RunEnded
from demar_coordinator.gauges import RunGauges
from demar_core.errors import DivergedError, RunFolderError
from demar_core.messages import Score
from demar_proto.link import Refused
from demar_proto.pieces import cut_file
from demar_proto.wire import coordinator_pb2 as wire
from served_coordinator import ServedCoordinator, mark_of
from small_runs import contents


@pytest.fixture
def served(tmp_path):
    with ServedCoordinator(tmp_path) as served:
        yield served


def saved_learner(served):
    """One that has made the first checkpoint, as every learner does before it reads."""
    learner = served.learner()
    learner.train(1, mark=0)
    learner.save({}, {}, cursor=1)
    return learner


def returns(served):
    return [(row["step"], row["return"]) for row in served.folder.read_metrics()]


def test_the_learner_is_told_when_to_measure_and_its_warning_is_passed_on(served):
    learner, every = served.learner(), served.run.settings.evaluation.every
    assert learner.train(3, mark=0, warning="Too high.").steps_to_evaluation == every - 3
    assert status_of(served.address).endswith("\nToo high.")
    assert learner.train(every, mark=0, measures={"q_true": 2.0}).steps_to_evaluation == every - 3
    assert served.run.coordinator.evaluations[0].figures["q_true"] == 2
    assert served.client().describe().warning == ""


def test_a_resent_report_counts_once(served, monkeypatch):
    learner = served.learner()
    link = learner._link
    monkeypatch.setattr(link, "call", lambda attempt: [link.once(attempt) for _ in range(2)][-1])
    learner.train(7, mark=1)
    learner.train(7, mark=2)
    run = served.client().describe()
    assert (run.step, run.episodes) == (14, 2)


def test_a_slow_actor_skips_versions(served):
    learner, actor = served.learner(), served.actor()
    learner.train(1, mark=1)
    assert mark_of(actor.ask().publication) == 1
    for mark in (2, 3, 4):
        learner.train(1, mark)
    assert mark_of(actor.ask().publication) == 4
    assert not actor.ask().HasField("publication")


def test_versions_and_identities_never_repeat_when_the_run_goes_back(tmp_path):
    versions, names, seeds, ids = [], set(), set(), set()
    for _ in range(2):  # coordinators
        with ServedCoordinator(tmp_path) as served:
            for _ in range(2):  # learners
                learner, actor, identity = served.learner(), served.actor(), served.client().join()
                learner.train(1, mark=1)
                version = actor.ask().publication.version
                versions.append((version.epoch, version.serial))
                names.add(identity.name)
                seeds.add(tuple(identity.seed))
                ids.add(served.run.id)
    assert versions == sorted(set(versions))
    assert (len(names), len(seeds), len(ids)) == (4, 4, 1)


def test_evaluations_play_pinned_weights_and_are_recorded_in_order(served):
    learner, first, second = saved_learner(served), served.actor(), served.actor()
    for mark, steps in enumerate((99, 100, 10), 1):
        learner.train(steps, mark)
    early, late = first.ask().evaluation, second.ask().evaluation
    assert [(due.step, mark_of(due)) for due in (early, late)] == [(100, 1), (200, 2)]
    second.client.submit(late, [{"return": 2}])
    second.client.submit(late, [{"return": -1}])
    assert returns(served) == []
    first.client.submit(early, [{"return": 1}])
    assert returns(served) == [(100, 1), (200, 2)]


def test_once_success_is_reported_every_row_has_it(served):
    learner, actor = saved_learner(served), served.actor()
    seen = []
    for reported in ({}, {"success": 0.5}, {}):  # episodes that are cut short may not mention it
        learner.train(100, mark=1)
        actor.client.submit(actor.ask().evaluation, [{"return": 1} | reported])
        seen.append([row.get("success") for row in served.folder.read_metrics()])
    assert seen == [[None], [0, 0.5], [0, 0.5, 0]]
    assert served.folder.read_metrics() == served.run.coordinator.history


def test_members_gain_success_with_their_row():
    row = with_success({"return": 1, "members": [{"return": 1}, {"return": 2}]})
    assert [figures["success"] for figures in (row, *row["members"])] == [0, 0, 0]


def test_a_pending_evaluation_survives_a_checkpoint_and_a_stale_result_does_not(tmp_path):
    with ServedCoordinator(tmp_path) as served:
        learner, actor = saved_learner(served), served.actor()
        learner.train(99, mark=1)
        learner.train(10, mark=2)
        learner.save({}, {}, cursor=3)
        before = actor.ask().evaluation
        actor.client.submit(before, [{"return": 1}])
        assert returns(served) == [(100, 1)]
    with ServedCoordinator(tmp_path) as served:
        actor = served.actor()
        actor.client.submit(before, [{"return": 2}])
        assert returns(served) == []
        after = actor.ask().evaluation
        assert (after.step, after.weights, after.seed) == (100, before.weights, before.seed)
        actor.client.submit(after, [{"return": 3}])
        assert returns(served) == [(100, 3)]


@pytest.mark.parametrize("value", ["nan", "inf"])
def test_weights_that_are_not_finite_end_the_run_and_reach_no_actor(served, value):
    learner = saved_learner(served)
    before = contents(served.folder.path)
    with pytest.raises(Refused, match="the run is over"):
        learner.train(100, mark=float(value))
    orders = served.actor().ask()
    assert (orders.ended, mark_of(orders.publication), orders.HasField("evaluation")) == (True, 0, False)
    assert isinstance(served.run.failure, DivergedError)
    after = contents(served.folder.path)
    assert b"DivergedError" in after.pop(Path("failure.json"))
    assert after == before


def test_a_second_learner_takes_over_and_the_first_is_told(served):
    first = saved_learner(served)
    first.train(10, mark=1)
    second = served.learner()
    for call in (partial(first.train, 10, mark=1), partial(first.save, {}, {}, cursor=9)):
        with pytest.raises(Refused, match="another learner has taken over"):
            call()
    second.train(5, mark=2)
    run = served.client().describe()
    assert (second.start.cursor, run.cursor, run.step) == (1, 1, 6)


def test_a_save_that_is_cut_off_or_overtaken_changes_nothing(served):
    learner, client = saved_learner(served), served.client()
    learner.train(10, mark=1)
    epoch = learner.start.epoch
    files = [*cut_file(epoch, "learner", b"new"), *cut_file(epoch, "segment", b"new")]
    for ending in ([], [wire.Piece(epoch=epoch, commit=wire.Commit(cursor=2, serial=1))]):
        client.link.once(partial(client.stub.Save, iter(files + ending)))
        assert served.folder.checkpoint.part("log")["cursor"] == 1
        assert served.folder.checkpoint.part("learner") == {}


def test_a_folder_that_cannot_be_written_ends_the_run_with_the_reason(served):
    learner = served.learner()
    learner.train(1, mark=0)
    (served.folder.path / "checkpoint").touch()
    with pytest.raises(Refused, match="the run is over"):
        learner.save({}, {}, cursor=1)
    assert isinstance(served.run.failure, RunFolderError)


def test_once_services_may_leave_the_run_is_described_only_as_ended(served):
    learner, client = saved_learner(served), served.client()
    with Feed(served.client(), "actor") as feed:
        learner.abort(DivergedError("The loss is not finite."))
        feed.round_ended()
        with pytest.raises(RunEnded):
            until(feed.check, "the end")
    with pytest.raises(Refused) as refusal:
        client.describe_once(0.2)
    assert refusal.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    served.end()
    run = client.describe()
    assert (run.ended, run.failure.kind) == (True, "DivergedError")


def test_a_server_that_stops_leaves_no_call_for_its_loop_to_cancel(served):
    """gRPC would print a traceback for each."""
    with ExitStack() as stack:
        for name in range(16):
            stack.enter_context(Feed(served.client(), str(name)))
            time.sleep(0.03)  # so that some are always in the middle of a call
        until(lambda: served.service.roster.count() == 16, "the actors")
        assert not served.stop()


def test_metrics_can_be_read_while_scores_arrive(served):
    gauges, done = RunGauges(served.run, served.service.roster), threading.Event()

    def record():
        while not done.is_set():
            served.run.coordinator.record([Score(0, 5, 1.0, 0.0)])

    thread, interval = threading.Thread(target=record), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    thread.start()
    try:
        for _ in range(2000):
            assert list(gauges.collect())
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
