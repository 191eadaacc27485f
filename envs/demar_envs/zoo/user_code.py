"""Reports an exception from an environment's own code as an error that says where to look."""

from functools import partial

from demar_core.errors import TaskError
from demar_core.user_code import describe_failure, failing_as

__all__ = ["describe_failure", "user_code"]

user_code = partial(failing_as, TaskError)
