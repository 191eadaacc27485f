"""A real coordinator on a thread, and a learner and an actor that are only their calls to it."""

import asyncio
import threading
from contextlib import AsyncExitStack, ExitStack, closing
from functools import partial
from queue import SimpleQueue

import numpy as np

from demar.resolve import resolve
from demar_coordinator.client import CoordinatorClient, Epoch
from demar_coordinator.run_folder import RunFolder
from demar_coordinator.server import CoordinatorService
from demar_coordinator.shared_run import SharedRun
from demar_core.messages import Diagnostics, Score, Weights
from demar_core.task import Features, TaskSpec
from demar_proto.access import Access
from demar_proto.link import Link
from demar_proto.serving import serving
from demar_proto.state_codec import decode_state
from demar_proto.wire import coordinator_pb2 as wire
from demar_proto.wire.coordinator_pb2_grpc import add_CoordinatorServicer_to_server

SPEC = TaskSpec(2, 2, Features(2), Features(4), 5)
SETTINGS = resolve("stand-in", None, {"steps": 1000, "evaluation.every": 100})
OPEN = Access()


class ServedCoordinator:
    """Serves inside a `with` block, on a loopback port."""

    def __init__(self, path, access=OPEN):
        self.folder, self._access, self._stack = RunFolder(path), access, ExitStack()

    def __enter__(self):
        self.folder.path.mkdir(exist_ok=True)
        self._loop, self._serving = asyncio.new_event_loop(), AsyncExitStack()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._await(self._serve())
        return self

    def __exit__(self, *_):
        self._stack.close()
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def stop(self):
        """Returns the tasks that the server has left on its event loop."""

        async def stop():
            await self._serving.aclose()
            return asyncio.all_tasks() - {asyncio.current_task()}

        return self._await(stop())

    def _await(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _serve(self):
        self.run = SharedRun(self.folder, SETTINGS, SPEC)
        self.service = CoordinatorService(self.run, "unix:nowhere")
        add = partial(add_CoordinatorServicer_to_server, self.service)
        server = serving("127.0.0.1:0", self._access, self.run.id, add)
        self.address = await self._serving.enter_async_context(server)
        self.run.open(self.address)

    def end(self):
        self._loop.call_soon_threadsafe(self.service.end)

    def client(self, access=OPEN, run="", address=None):
        link = Link("coordinator", address or self.address, access, run)
        return CoordinatorClient(self._stack.enter_context(closing(link)))

    def learner(self):
        return StandInLearner(self.client())

    def actor(self):
        return StandInActor(self.client())


class StandInLearner(Epoch):
    def train(self, steps, mark, **more):
        """Report one episode, and weights that all equal `mark`."""
        weights = Weights(*(np.full(shape, mark, np.float32) for shape in ((1, 1, 3), 2, 2)))
        diagnostics = Diagnostics(0, {}, None, None, **more)
        return self.report(0.1, 0.0, ([Score(0, steps, 1.0, 0.0)], weights, diagnostics))


class StandInActor:
    """Says it is there only when asked to."""

    def __init__(self, client):
        self.client, self.name, self.version = client, client.join().name, None
        self._presences = SimpleQueue()
        self._orders = client.link.once(partial(client.stub.Follow, iter(self._presences.get, None)), 60)
        self._orders.add_callback(partial(self._presences.put, None))

    def ask(self, evaluating=0):
        self._presences.put(wire.Presence(actor=self.name, version=self.version, evaluating=evaluating))
        orders = next(self._orders)
        if orders.HasField("publication"):
            self.version = orders.publication.version
        return orders


def mark_of(message):
    return decode_state(message.weights)["agents"].flat[0]
