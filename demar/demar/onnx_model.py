"""A team's step as an ONNX model."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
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
    inputs = step.first_inputs(teams=2)  # a size of 1 would be taken for a constant
    batch = torch.export.Dim("batch")
    try:
        with _quietly():
            program = torch.onnx.export(
                step.eval(),
                kwargs=inputs,
                dynamic_shapes={name: {0: batch} for name in inputs},
                output_names=["actions", "q_values", "next_memory"][: 2 + ("memory" in inputs)],
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise DemarError(f"PyTorch cannot export this agent network to ONNX: {cause}") from error
    assert program is not None
    model = program.model_proto
    model.producer_name, model.producer_version = _PRODUCER, version("demar")
    onnx.helper.set_model_props(model, {"demar": description})
    for part in (model.graph, *model.graph.node):
        part.ClearField("metadata_props")  # stack traces, with paths on this machine
    return model.SerializeToString()


def is_our_model(path: Path) -> bool:
    with suppress(DecodeError):
        return onnx.load(path, load_external_data=False).producer_name == _PRODUCER
    return False


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of matters that a user cannot act on, such as torchvision's absence."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
