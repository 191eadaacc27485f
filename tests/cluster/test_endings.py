"""What the coordinator's command leaves in the run folder when it stops, or finds the run finished."""

from contextlib import closing, contextmanager

from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

from clusters import Service, short_folder, until
from demar_coordinator.client import CoordinatorClient
from demar_proto.access import Access
from demar_proto.link import Link
from served_coordinator import StandInActor, StandInLearner
from small_runs import TOYS, train_command, train_small

TASK = f"{TOYS}:steady"


@contextmanager
def coordinating(out, **changes):
    words = train_command(TASK, out, tracking={"tensorboard": True}, **changes)
    words[words.index("train")] = "coordinator"
    with short_folder() as folder:
        address = f"unix:{folder}/coordinator"
        words += [f"--listen={address}", f"--replay=unix:{folder}/replay"]
        with (
            Service(words, out.with_suffix(".log")) as service,
            closing(Link("coordinator", address, Access())) as link,
        ):
            yield service, CoordinatorClient(link)


def tracked_steps(out):
    return [
        event.step
        for path in out.glob("tensorboard/*")
        for event in EventFileLoader(str(path)).Load()
        if any(value.tag == "return" for value in event.summary.value)
    ]


def test_tensorboard_can_be_turned_on_for_a_finished_run(tmp_path):
    out = tmp_path / "run"
    train_small(TASK, out, steps=800)
    with coordinating(out, steps=800) as (_, client):
        assert client.describe().ended
        assert tracked_steps(out) == [400, 800]


def test_a_stop_without_a_checkpoint_warns_and_takes_rows_back_from_tensorboard(tmp_path):
    out = tmp_path / "run"
    with coordinating(out) as (service, client):
        learner, actor = StandInLearner(client), StandInActor(client)
        learner.train(1, mark=0)
        learner.save({}, {}, cursor=1)
        learner.train(400, mark=1)
        client.submit(actor.ask().evaluation, [{"return": 1}])
        until(lambda: tracked_steps(out) == [401], "the row")
        until(lambda: not client.describe().has_learner, "the learner to be missed")
        service.process.terminate()
        assert service.wait() == 143
    assert "The learner did not save in time. The checkpoint is from step 1." in service.output
    assert tracked_steps(out) == []
