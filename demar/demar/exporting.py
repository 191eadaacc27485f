"""`demar.export`: a saved team's greedy policy as ONNX."""

import json
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from demar.output_file import OutputFile
from demar.saved_team import SavedTeam, load_team
from demar_core.errors import DemarError, TaskError
from demar_envs.described import AgentDescription

DESCRIPTION_FORMAT = 1
_LIBRARIES = ("onnx", "onnxscript")
_MOST_BYTES = 2_000_000_000  # an ONNX file is one protobuf message, which holds 2 GiB


def export(
    run: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    snapshot: str | int | None = None,
    member: int | None = None,
    env: Any = None,
) -> Path:
    """Write the model, by default to `policy.onnx` in the run folder, and return its path.

    An outside task is opened to read its spaces. `env` is an instance to read instead; it is reset.
    """
    if missing := [name for name in _LIBRARIES if not find_spec(name)]:
        raise DemarError(f"Exporting needs {' and '.join(missing)}: pip install 'demar[export]'")
    team = load_team(run, snapshot, member)
    if (size := team.weights.agents.nbytes) > _MOST_BYTES:
        raise DemarError(f"The team's weights take {size:,} bytes; the limit is {_MOST_BYTES:,}.")
    from demar.onnx_model import is_our_model, trace
    from demar_networks.team_step import TeamStep

    output = OutputFile(out, team.folder.path / "policy.onnx", is_our_model)
    description = _describe(team, _agents(team, env))
    output.write(trace(TeamStep(team.spec, team.settings, team.weights), description))
    return output.path


def _agents(team: SavedTeam, env: Any) -> list[AgentDescription]:
    from demar_envs.translators import open_translator

    task = team.settings.task
    try:
        translator = open_translator(task, team.settings.env, team.spec, env)
    except TaskError as error:
        raise TaskError(f"Cannot read the spaces of the run's task, {task}. {error}") from error
    team.folder.check_task(translator.spec)
    return translator.description()


def _describe(team: SavedTeam, agents: list[AgentDescription]) -> str:
    """JSON. Names and keys that it cannot hold are given as text."""
    description = {
        "format": DESCRIPTION_FORMAT,
        "task": team.settings.task,
        "env_args": team.settings.env.args,
        "max_steps": team.settings.env.max_steps,
        "step": team.step,
        "member": team.member,
        "shared_view": team.spec.shared_view,
        "levels": team.spec.observation.levels,
        "agents": agents,
    }
    return json.dumps(description, default=str)
