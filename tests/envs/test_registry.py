"""From a task's name to an environment, or to a message that says what to change."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from demar_core.errors import TaskError
from local_envs import open_here

SPREAD = "pettingzoo:mpe2.simple_spread_v4"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def user_task(source, file="my_env.py"):
    """Write a file whose first line imports the toy `Steady`, and name its `make`."""
    Path(file).write_text("from toy_envs import Steady\n" + dedent(source).lstrip("\n"))
    return f"{file}:make"


def refusal(task, **args):
    with pytest.raises(TaskError) as caught:
        open_here(task, args)
    return caught.value


def test_a_builtin_task_opens_without_pettingzoo():
    script = """
        import sys
        from demar_core.settings import EnvSettings
        from demar_envs.registry import open_task
        env = open_task("grid/pass", EnvSettings())
        print(env.spec.agents, {"pettingzoo", "gymnasium"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", dedent(script)], text=True) == "2 set()\n"


@pytest.mark.parametrize("task", [SPREAD, f"{SPREAD}:parallel_env"])
def test_a_module_gets_its_arguments_and_max_steps(task):
    spec = open_here(task, {"N": 4}, max_steps=10).spec
    assert (spec.agents, spec.episode_steps) == (4, 10)


def test_a_file_may_use_neighbours_and_dataclasses():
    Path("game").mkdir()
    Path("game/toy_rules.py").write_text("BASE = 3")
    Path("game/extras.py").write_text("BONUS = 1")
    source = """
        from dataclasses import dataclass
        from toy_rules import BASE
        from .extras import BONUS

        @dataclass
        class make(Steady):
            extra: "int" = 0
            def __post_init__(self):
                super().__init__(BASE + BONUS + self.extra)
    """
    assert open_here(user_task(source, "game/my_env.py"), {"extra": 4}).spec.episode_steps == 8


def test_a_file_displaces_no_installed_module(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    for file in ("json.py", "colorsys.py"):
        open_here(user_task("from colorsys import rgb_to_hsv\nmake = Steady", file), {})
    assert sys.modules["json"] is json
    assert Path(sys.modules["colorsys"].__file__).parent != Path.cwd()


@pytest.mark.filterwarnings("ignore:The old environment creation API")
@pytest.mark.parametrize(
    ("task", "advice"),
    [
        ("grid/pas", "Did you mean 'grid/pass'?"),
        ("petingzoo:mpe2.simple_spread_v4", "Did you mean 'pettingzoo'?"),
        ("mpe2.simple_spread_v4", f"Did you mean '{SPREAD}'?"),
        ("pettingzoo:", "is not a module name"),
        ("pettingzoo:mpe2", "simple_spread_v4"),
        ("pettingzoo:mpe2.simple_spread_v3", "Did you mean 'simple_spread_v4'?"),
        ("pettingzoo:mpe2.simple_sprad_v4", "Did you mean 'simple_spread_v4'?"),
        ("pettingzoo:mpe.simple_spread_v4", "Did you mean 'mpe2'?"),
        ("pettingzoo:pettingzoo.mpe.simple_spread_v3", f"Did you mean '{SPREAD}'?"),
        ("pettingzoo:qqqzzz.game_v0", "No package 'qqqzzz' is installed"),
        ("pettingzoo:pettingzoo.classic.tictactoe_v3", "turn-based (AEC)"),
        (f"{SPREAD}:paralel_env", "Did you mean 'parallel_env'?"),
        (f"{SPREAD}:env", "turn-based (AEC)"),
        ("pettingzoo:my_env.py:make", "Did you mean 'my_env.py:make'?"),
        ("pettingzoo:my_env", "use 'my_env.py:FACTORY'"),
        ("my_env.py", "as in 'my_env.py:make'"),
        ("my_env:make", "Did you mean 'my_env.py:make'?"),
        ("my_evn.py:make", "Did you mean 'my_env.py'?"),
        ("nowhere/other.py:make", "There is no file"),
        ("my_env.py:mak", "Did you mean 'make'?"),
    ],
)
def test_a_mistaken_name_gets_advice(task, advice):
    user_task("make = Steady")
    assert advice in str(refusal(task))


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("make = Steady()", "Name a function or class"),
        ("def make(): Steady()", "type NoneType"),
        ("def make(): return Steady", "must be an instance"),
        ("def make(size): return Steady()", "Set env.args.size"),
    ],
)
def test_a_mistaken_factory_gets_advice(source, advice):
    assert advice in str(refusal(user_task(source)))


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("def make(:", 2, SyntaxError),
        ("x = 1\nimport qqqzzz", 3, ModuleNotFoundError),
        ("raise SystemExit(2)", 2, SystemExit),
        ("import json\ndef make():\n  json.loads('')", 4, json.JSONDecodeError),
        ("def make():\n  return Steady(speed=1)", 3, TypeError),
        ("class make(Steady):\n  def reset(self, seed):\n    1 / 0", 4, ZeroDivisionError),
        ("class make(Steady):\n  def step(self, actions):\n    actions['c']", 4, KeyError),
        ("class make(Steady):\n  def state(self):\n    self.board", 4, AttributeError),
    ],
)
def test_an_exception_in_the_users_code_is_located(source, line, cause):
    error = refusal(user_task(source))
    assert f"my_env.py, line {line}: {cause.__name__}" in str(error)
    assert isinstance(error.__cause__, cause)


def test_an_exception_in_an_installed_environment_is_located():
    message = str(refusal(SPREAD, local_ratio=2))
    assert "simple_spread.py, line" in message and "local_ratio is a proportion" in message


def test_a_misspelt_argument_is_traced_through_mpe2s_wrappers():
    assert "'max_cycle'. Did you mean 'max_cycles'?" in str(refusal(SPREAD, max_cycle=5))


@pytest.mark.parametrize(
    "source",
    [
        "make = Steady",
        "def make(length=5): return Steady(length)",
        "def make(length=5, **ignored): return Steady(length)",
        "def make(**kwargs): return Steady(**kwargs)",
        "import toy_envs\ndel Steady\ndef make(**kwargs): return toy_envs.Steady(**kwargs)",
        "class make(Steady):\n  def __init__(self, **kwargs): super().__init__(**kwargs)",
    ],
)
def test_a_misspelt_argument_is_refused(source):
    task = user_task(source)
    assert "'lenght'. Did you mean 'length'?" in str(refusal(task, lenght=3))
    assert open_here(task, {"length": 3}).spec.episode_steps == 3


@pytest.mark.filterwarnings("error")
def test_a_factory_that_reads_kwargs_by_hand_gets_a_warning():
    task = user_task("def make(**kwargs): return Steady(kwargs.get('length', 5))")
    assert open_here(task, {"length": 3}).spec.episode_steps == 3
    with pytest.warns(UserWarning, match="lenght may be ignored. Did you mean 'length'"):
        open_here(task, {"lenght": 3})


def test_a_factory_may_be_annotated_with_names_that_only_type_checkers_import():
    task = user_task("def make(size: Absent = 1) -> Absent: return Steady()")
    assert "Did you mean 'size'" in str(refusal(task, sise=2))
