"""The coordinator behind gRPC. `coordinator.proto` states what each call promises.

Files are read and written on the event loop, so a cancelled call never leaves a write half done.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from time import monotonic

import grpc
from pydantic import TypeAdapter

from demar_coordinator.roster import SILENCE, Roster
from demar_coordinator.run_folder import file_errors
from demar_coordinator.shared_run import SharedRun
from demar_core.errors import DemarError, error_named
from demar_core.messages import Diagnostics, Score, Weights
from demar_core.task import TaskSpec
from demar_core.yaml_text import dump_settings
from demar_proto.pieces import cut_file, join_files
from demar_proto.serving import Context
from demar_proto.state_codec import decode_state, encode_state
from demar_proto.wire import coordinator_pb2 as wire

_log = logging.getLogger("demar")
_HOLD = 1.0  # seconds for which an actor's orders wait for news
_RECENT = 10.0  # seconds over which the learner's waiting is averaged


class CoordinatorService:
    def __init__(self, run: SharedRun, replay_address: str) -> None:
        self.run, self.roster = run, Roster()
        self.ended = False
        self._replay_address = replay_address
        self._settings_yaml = dump_settings(run.settings)
        self._spec_json = TypeAdapter(TaskSpec).dump_json(run.spec).decode()
        self._publication: wire.Publication | None = None
        self._reports, self._learner_heard, self._learner_waiting = 0, -SILENCE, 0.0
        self._news = asyncio.Event()

    @property
    def has_learner(self) -> bool:
        return self.run.has_learner and monotonic() - self._learner_heard < SILENCE

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        """Wait for news that makes `condition` true, for at most `seconds`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._news.wait()

    def end(self) -> None:
        """Call once the run is over and its report is written."""
        self.ended = True
        self._announce()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def Describe(self, _: wire.Nothing, context: Context) -> wire.Run:
        # Services leave before the report is written, and meanwhile would be taken for dead.
        await self.until(lambda: self.ended or not self.run.over)
        run, coordinator, error = self.run, self.run.coordinator, self.run.failure
        return wire.Run(
            id=run.id,
            settings_yaml=self._settings_yaml,
            task_spec_json=self._spec_json,
            replay_address=self._replay_address,
            cursor=run.cursor,
            step=coordinator.step,
            episodes=coordinator.episodes,
            updates=coordinator.updates,
            checkpoint_step=run.saved_step,
            actors=self.roster.count(),
            has_learner=self.has_learner,
            evaluations_pending=len(coordinator.evaluations),
            metrics_json=json.dumps(coordinator.history[-1]) if coordinator.history else "",
            ended=self.ended,
            failure=wire.Failure(kind=error.kind, message=str(error)) if error else None,
            learner_waiting=self._learner_waiting,
            warning=coordinator.warning,
        )

    async def Join(self, _: wire.Nothing, context: Context) -> wire.Identity:
        name, seed = self.run.admit_actor()
        return wire.Identity(name=name, seed=seed)

    async def Follow(
        self, presences: AsyncIterator[wire.Presence], context: Context
    ) -> AsyncIterator[wire.Orders]:
        actor, has_left = "", True
        try:
            async for presence in presences:
                actor = presence.actor
                self.roster.hear(actor, presence.evaluating)
                yield await self._orders(presence)
            has_left = False  # an actor ends its stream only to open the next one
        finally:
            if has_left:
                self.roster.forget(actor)

    async def _orders(self, presence: wire.Presence) -> wire.Orders:
        orders, run = wire.Orders(), self.run

        def has_news() -> bool:
            if self._publication and self._publication.version != presence.version:
                orders.publication.CopyFrom(self._publication)
            if evaluation := self.roster.assign(presence.actor, run.coordinator.evaluations):
                orders.evaluation.epoch, orders.evaluation.step = run.epoch, evaluation.step
                orders.evaluation.weights = encode_state(vars(evaluation.weights))
                orders.evaluation.seed.extend(run.coordinator.evaluation_seed(evaluation.step))
                orders.evaluation.episodes = run.settings.evaluation.episodes
            return run.over or orders.HasField("publication") or orders.HasField("evaluation")

        await self.until(has_news, _HOLD)
        orders.collected, orders.ended = run.coordinator.collected, run.over
        return orders

    async def SubmitEvaluation(self, result: wire.EvaluationResult, context: Context) -> wire.Nothing:
        async with self._changing(context):
            if result.epoch == self.run.epoch and not self.run.over:
                self.run.record_evaluation(result.step, json.loads(result.members_json))
        return wire.Nothing()

    async def Attach(self, _: wire.Nothing, context: Context) -> wire.Attachment:
        run, checkpoint = self.run, self.run.folder.checkpoint
        await self._refuse_if_over(context)
        async with self._changing(context):
            run.admit_learner()
            self._reports, self._learner_heard = 0, monotonic()
            segments = list(checkpoint.stored_segments())
        _log.info("A learner starts epoch %d from step %s.", run.epoch, f"{run.coordinator.step:,}")
        return wire.Attachment(
            epoch=run.epoch, has_checkpoint=checkpoint.exists(), segments=segments, cursor=run.cursor
        )

    async def Fetch(self, request: wire.FileRequest, context: Context) -> AsyncIterator[wire.Piece]:
        await self._hear_learner(request.epoch, context)
        async with self._changing(context):
            data = self.run.folder.checkpoint.read(request.name)
        for piece in cut_file(request.epoch, request.name, data):
            yield piece

    async def Report(self, progress: wire.Progress, context: Context) -> wire.Instruction:
        run = self.run
        if not run.over:
            await self._hear_learner(progress.epoch, context)
            if progress.serial > self._reports:
                self._reports = progress.serial
                async with self._changing(context):
                    self._advance(progress)
        return wire.Instruction(
            collected=run.coordinator.collected,
            save=run.wants_checkpoint,
            ended=run.over,
            actors=self.roster.count(),
            steps_to_evaluation=run.coordinator.steps_to_evaluation,
        )

    def _advance(self, progress: wire.Progress) -> None:
        coordinator = self.run.coordinator
        if not coordinator.collected:
            coordinator.seconds += progress.seconds
        self._learner_waiting += (progress.seconds_waiting - progress.seconds * self._learner_waiting) / max(
            _RECENT, progress.seconds
        )
        if progress.weights:
            self.run.advance(
                [
                    Score(score.member, score.steps, score.task_return, score.bonus)
                    for score in progress.scores
                ],
                Weights(**decode_state(progress.weights)),
                Diagnostics(**decode_state(progress.diagnostics)),
            )
            self._publication = wire.Publication(
                version=wire.Version(epoch=progress.epoch, serial=progress.serial),
                weights=progress.weights,
                selection=coordinator.population.selection(),
                epsilon=coordinator.epsilon,
                updates=coordinator.updates,
            )

    async def Save(self, pieces: AsyncIterator[wire.Piece], context: Context) -> wire.Nothing:
        digests: dict[str, str] = {}
        async for last, data in join_files(pieces):
            await self._hear_learner(last.epoch, context)
            async with self._changing(context):
                if not last.HasField("commit"):
                    digests[last.name] = self.run.folder.checkpoint.write(last.name, data)
                elif last.commit.serial == self._reports:
                    self.run.commit(digests, list(last.commit.segments), last.commit.cursor)
        return wire.Nothing()

    async def Abort(self, failure: wire.Failure, context: Context) -> wire.Nothing:
        await self._hear_learner(failure.epoch, context)
        self.run.fail(error_named(failure.kind, failure.message))
        self._announce()
        return wire.Nothing()

    async def _refuse_if_over(self, context: Context) -> None:
        if self.run.over:
            await context.abort(grpc.StatusCode.ABORTED, "the run is over")

    async def _hear_learner(self, epoch: int, context: Context) -> None:
        await self._refuse_if_over(context)
        if not self.run.has_learner:
            await context.abort(grpc.StatusCode.ABORTED, "it has restarted from the checkpoint")
        if epoch != self.run.epoch:
            reason = "another learner has taken over this run, which has room for one"
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, reason)
        self._learner_heard = monotonic()

    @asynccontextmanager
    async def _changing(self, context: Context) -> AsyncIterator[None]:
        """Tell the waiting of a change. One that fails, as on a full disk, ends the run."""
        try:
            with file_errors(self.run.folder.path):
                yield
        except DemarError as error:
            self.run.fail(error)
            await self._refuse_if_over(context)
        finally:
            self._announce()
