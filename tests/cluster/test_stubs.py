"""The committed gRPC stubs are those of the `.proto` files."""

import sys
from pathlib import Path

from small_runs import contents, run

PROTO = Path(__file__).parents[2] / "proto"


def test_the_stubs_are_current(tmp_path):
    outputs = [f"--{kind}_out={tmp_path}" for kind in ("python", "pyi", "grpc_python")]
    result = run([sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", *outputs, *PROTO.rglob("*.proto")])
    assert result.returncode == 0, result.stderr
    committed = {path.relative_to(PROTO): path.read_bytes() for path in PROTO.glob("*/wire/*_pb2*")}
    assert contents(tmp_path) == committed, "run `make proto`"
