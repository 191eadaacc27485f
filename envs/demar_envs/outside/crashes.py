"""Reports an exception from an environment's own code as a crash that says where to look."""

from collections.abc import Iterator
from contextlib import contextmanager

from demar_core.errors import SimulatorCrash, TaskError
from demar_core.user_code import describe_failure


@contextmanager
def user_code(doing: str) -> Iterator[None]:
    """`doing` starts the message. A `TaskError` is a refusal, which a new attempt would only repeat."""
    try:
        yield
    except TaskError:
        raise
    except (Exception, SystemExit) as error:
        raise SimulatorCrash(describe_failure(doing, error)) from error
