"""A thread that does blocking work for the event loop, in order."""

import asyncio
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any


class Worker:
    """Unlike an executor, it sees work through when its caller is cancelled, and reports in batches."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: SimpleQueue[Any] = SimpleQueue()
        self._thread = Thread(target=self._work, name="replay", daemon=True)
        self._thread.start()

    def run[T, U](self, work: Callable[[], T], then: Callable[[T], U]) -> asyncio.Future[U]:
        """`work` runs on the thread. `then` takes its result on the event loop, even if nobody waits."""
        future = self._loop.create_future()
        self._jobs.put((future, work, then))
        return future

    async def close(self) -> None:
        self._jobs.put(None)
        await asyncio.to_thread(self._thread.join)

    def _work(self) -> None:
        while True:
            jobs = [self._jobs.get()]
            jobs += [self._jobs.get() for _ in range(self._jobs.qsize())]
            done = [(future, _attempt(work), then) for future, work, then in filter(None, jobs)]
            self._loop.call_soon_threadsafe(_report, done)
            if None in jobs:
                return


def _attempt(work: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return work(*arguments)
    except Exception as error:
        return error


def _report(done: list[Any]) -> None:
    for future, result, then in done:
        outcome = result if isinstance(result, Exception) else _attempt(then, result)
        if not future.cancelled():
            (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)
