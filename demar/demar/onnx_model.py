"""A team's step as an ONNX model."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from importlib.metadata import version
from io import StringIO
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError

from demar_core.errors import DemarError
from demar_networks.team_step import TeamStep

_PRODUCER = "demar"
_OPSET = 18


def trace(step: TeamStep, description: str) -> bytes:
    """The model, with `description` as its metadata entry `demar`."""
    model = _converted(step)
    model.producer_name, model.producer_version = _PRODUCER, version("demar")
    onnx.helper.set_model_props(model, {"demar": description})
    for part in (model.graph, *model.graph.node):
        part.ClearField("metadata_props")  # stack traces, with paths on this machine
    return model.SerializeToString()


def is_our_model(path: Path) -> bool:
    with suppress(DecodeError):
        return onnx.load(path, load_external_data=False).producer_name == _PRODUCER
    return False


def _converted(step: TeamStep) -> onnx.ModelProto:
    inputs = step.first_inputs(teams=2)  # a size of 1 would be taken for a constant
    batch = torch.export.Dim("batch")
    shapes = {name: {0: batch} for name in inputs}
    outputs = ["actions", "q_values", *["next_memory"] * ("memory" in inputs)]
    try:
        with _quietly():
            # Left to capture the graph itself, `torch.onnx.export` would settle for a fixed batch size.
            graph = torch.export.export(step.eval(), (), inputs, dynamic_shapes=shapes)
            program = torch.onnx.export(
                graph, dynamic_shapes=shapes, output_names=outputs, opset_version=_OPSET, verbose=False
            )
    except (DemarError, RuntimeError) as error:
        cause = error if isinstance(error, DemarError) else error.__cause__ or error
        first_line = str(cause).strip().partition("\n")[0]
        raise DemarError(
            f"PyTorch cannot export this agent network: {first_line}\n"
            "It must suit torch.export: no branches on a tensor's values, and x.shape[0] for len(x)."
        ) from error
    assert program is not None
    return program.model_proto


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter prints whole graphs, and warns of matters that a user cannot act on."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(disabled)
