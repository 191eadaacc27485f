"""Cached machine code follows its sources."""

import sys

from small_runs import run

ENTRY = """
from demar_core.compiled import compiled
from helper import value

print(compiled()(lambda: value())())
"""


def test_an_edit_to_a_neighbouring_file_is_compiled_in(tmp_path):
    (tmp_path / "entry.py").write_text(ENTRY)
    for value in (1, 22):
        (tmp_path / "helper.py").write_text(f"import numba\nvalue = numba.njit(lambda: {value})")
        assert run([sys.executable, tmp_path / "entry.py"]).stdout == f"{value}\n"
    assert list(tmp_path.rglob("*.nbc"))
