"""The coordinator as other services call it."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

from pydantic import TypeAdapter

from demar_core.arrays import Segments, State
from demar_core.errors import DemarError
from demar_core.messages import Diagnostics, Score, Weights
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_core.yaml_text import read_value
from demar_proto.link import Link
from demar_proto.pieces import cut_file
from demar_proto.state_codec import decode_state, encode_state
from demar_proto.wire import coordinator_pb2 as wire
from demar_proto.wire.coordinator_pb2_grpc import CoordinatorStub

News = tuple[list[Score], Weights, Diagnostics]
"""What a learner has to tell after training on some episodes."""

_FILE_DEADLINE = 3600.0  # a checkpoint may be tens of gigabytes; pings notice a dead peer sooner


def settings_of(run: wire.Run) -> Settings:
    return _settings_in(run.settings_yaml)


@lru_cache(maxsize=1)  # replay asks twice a second
def _settings_in(text: str) -> Settings:
    return Settings.model_validate(read_value("settings_yaml", text))


def spec_of(run: wire.Run) -> TaskSpec:
    return TypeAdapter(TaskSpec).validate_json(run.task_spec_json)


class CoordinatorClient:
    def __init__(self, link: Link) -> None:
        self.link, self.stub = link, CoordinatorStub(link.channel)

    def describe(self) -> wire.Run:
        """Waits for the coordinator. From then on, this client talks to that run only."""
        run = self.link.call(partial(self.stub.Describe, wire.Nothing()))
        self.link.run = run.id
        return run

    def describe_once(self, deadline: float = 5.0) -> wire.Run:
        return self.link.once(partial(self.stub.Describe, wire.Nothing()), deadline)

    def join(self) -> wire.Identity:
        return self.link.call(partial(self.stub.Join, wire.Nothing()))

    def submit(self, evaluation: wire.Evaluation, results: list[dict[str, float]]) -> None:
        result = wire.EvaluationResult(
            epoch=evaluation.epoch, step=evaluation.step, members_json=json.dumps(results)
        )
        self.link.call(partial(self.stub.SubmitEvaluation, result))


class Epoch:
    """One learner's hold on the run, from the checkpoint on."""

    def __init__(self, coordinator: CoordinatorClient) -> None:
        self._link, self._stub = coordinator.link, coordinator.stub
        self.start: wire.Attachment = self._link.call(partial(self._stub.Attach, wire.Nothing()))
        self._number, self._reports, self._stored = self.start.epoch, 0, set(self.start.segments)

    def checkpoint(self) -> tuple[State, Segments]:
        return self._fetch("learner"), {name: partial(self._fetch, name) for name in self.start.segments}

    def _fetch(self, name: str) -> State:
        def attempt(**call: Any) -> bytes:
            pieces = self._stub.Fetch(wire.FileRequest(epoch=self._number, name=name), **call)
            return b"".join(piece.data for piece in pieces)

        return decode_state(self._link.call(attempt, _FILE_DEADLINE))

    def report(self, seconds: float, seconds_waiting: float, news: News | None) -> wire.Instruction:
        self._reports += 1
        progress = wire.Progress(
            epoch=self._number, serial=self._reports, seconds=seconds, seconds_waiting=seconds_waiting
        )
        if news:
            scores, weights, diagnostics = news
            progress.scores.extend(wire.Score(**asdict(score)) for score in scores)
            progress.weights, progress.diagnostics = (
                encode_state(vars(weights)),
                encode_state(vars(diagnostics)),
            )
        return self._link.call(partial(self._stub.Report, progress))

    def save(self, state: State, segments: Segments, cursor: int) -> None:
        def pieces() -> Iterator[wire.Piece]:
            yield from cut_file(self._number, "learner", encode_state(state))
            for name in segments.keys() - self._stored:
                yield from cut_file(self._number, name, encode_state(segments[name]()))
            commit = wire.Commit(segments=list(segments), cursor=cursor, serial=self._reports)
            yield wire.Piece(epoch=self._number, commit=commit)

        self._link.call(lambda **call: self._stub.Save(pieces(), **call), _FILE_DEADLINE)
        self._stored = set(segments)

    def abort(self, error: DemarError) -> None:
        failure = wire.Failure(epoch=self._number, kind=error.kind, message=str(error))
        self._link.call(partial(self._stub.Abort, failure))
