"""Reports an exception from an environment's own code as an error that says where to look."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demar_core.errors import TaskError


@contextmanager
def user_code(doing: str) -> Iterator[None]:
    """Run code that is not ours. `doing` starts the message, as in "Importing my_env.py"."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise TaskError(describe_failure(doing, error)) from error


def describe_failure(doing: str, error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        cause, place = error.msg, f" at {error.filename}, line {error.lineno}"
    else:
        cause, place = str(error), _place(error)
    message = f"{doing} failed{place}: {type(error).__name__}" + (f": {cause}" if cause else "")
    if isinstance(error, ModuleNotFoundError):
        message += ". Install the package that provides it."
    return message


def _place(error: BaseException) -> str:
    """The innermost line of the user's own files, or else of an installed package."""
    packages = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))
    plumbing = (sysconfig.get_path("stdlib"), str(Path(__file__).parent), "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(packages + plumbing)]
    installed = [
        frame
        for frame in frames
        if frame.filename.startswith(packages) and Path(frame.filename).parent != Path(__file__).parent
    ]
    suspects = own or installed
    return f" at {suspects[-1].filename}, line {suspects[-1].lineno}" if suspects else ""
