"""A faulty part is refused before the run folder is made, with its setting and its line."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import demar
from demar.parts import PartError
from demar.resolve import resolve
from small_runs import contents, train_small

TASK = "mpe/simple_spread"
PLAIN = {"explore": "none", "population.size": 1, "learner.agent_nets": 1, "steps": 200}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def write(source):
    """The source starts on line 2."""
    Path("mine.py").write_text("import torch; from torch import nn\n" + dedent(source).lstrip("\n"))


def train(**learner):
    return train_small(TASK, "run", **PLAIN, learner=learner)


def refusal(**learner):
    with pytest.raises(PartError) as caught:
        train(**learner)
    assert not Path("run").exists()
    return str(caught.value)


def module(init, forward, inputs="x"):
    """A class `P`, whose `init` is line 5, and whose `forward` is line 7."""
    return f"""
        class P(nn.Module):
            def __init__(self, sizes, width=4):
                super().__init__(); self.net = nn.Linear(sizes.inputs, sizes.actions)
                {init}
            def forward(self, {inputs}):
                {forward}
    """


@pytest.mark.parametrize(
    ("key", "source", "line", "advice"),
    [
        ("mixer", "def P(:", 2, "SyntaxError"),
        ("mixer", "import qqqzzz", 2, "Install the package"),
        ("mixer", "def P(x):\n  return x.states", 3, "no attribute 'states'"),
        (
            "mixer",
            "def P(x):\n  return x.chosen",
            2,
            "shape [13, 3]. It should return team values of shape [T]",
        ),
        ("mixer", "def P(x):\n  x.chosen.sum(1)", 2, "returned NoneType"),
        ("mixer", "def P(x):\n  y = (-x.state).log()\n  return y.sum(1)", 3, "first NaN comes from `log`"),
        ("mixer", "def P(x):\n  return (0 * x.chosen).sqrt().sum(1)", 2, "gradient that is not finite"),
        ("mixer", "def P(x):\n  return x.chosen.exp().add_(1).sum(1)", 2, "cannot be differentiated"),
        (
            "mixer",
            "def P(x):\n  x.state[:, 0] = 0\n  return x.chosen.sum(1)",
            2,
            "`state` of its input in place",
        ),
        ("target_rule", "def P(x):\n  return x.target_mix(x.q)", 3, "but got [13, 3, 5]"),
        ("target_rule", "def P(x):\n  return x.target_mix(x.q.amax(2))", 2, "shape [2, 13]"),
        ("loss_term", "def P(x):\n  return 0.5", 2, "returned float"),
        ("loss_term", "def P(x):\n  raise SystemExit", 3, "SystemExit"),
        ("bonus", "def P(x):\n  return x.rewards / 0", 2, "not finite"),
        ("bonus", "import random\ndef P(x):\n  return x.rewards * random.random()", 3, "only from PyTorch"),
        ("bonus", module("self.n = 0", "self.n += 1; return x.rewards * self.n"), 6, "keep nothing"),
        (
            "bonus",
            module("self.n = nn.Buffer(torch.tensor(0))", "self.n += 1").replace("forward", "record"),
            6,
            "`n`, which must be float32",
        ),
        ("agent", module("1 / 0", "pass"), 5, "ZeroDivisionError"),
        ("agent", module("pass", "return self.net(x[:, 1:])"), 7, "shapes cannot be multiplied"),
        ("agent", module("pass", "return x"), 6, "Q-values of shape [B, A]"),
        ("agent", module("self.memory_size = 2", "return self.net(x)", "x, h"), 6, "return two values"),
        ("agent", module("self.memory_size = 2", "return self.net(x), x", "x, h"), 6, "[B, memory_size]"),
        ("agent", module("self.rnn = nn.GRU(5, 5)", "return self.rnn(self.net(x))[0]"), 6, "each other"),
        ("agent", module("self.drop = nn.Dropout()", "return self.drop(self.net(x))"), 6, "dropout to 0"),
        ("agent", module("self.b = nn.BatchNorm1d(5)", "return self.b(self.net(x))"), 6, "changes `b."),
        (
            "agent",
            module("self.m = nn.Buffer(torch.zeros(1))", "self.m = self.m + 1; return self.net(x)"),
            6,
            "changes `m`",
        ),
    ],
)
def test_faulty_code_is_located(key, source, line, advice):
    write(source)
    message = refusal(**{key: "mine.py:P"})
    assert message.startswith(f"learner.{key}=mine.py:P")
    assert f"mine.py, line {line}" in message
    assert advice in message


@pytest.mark.parametrize(
    ("source", "learner", "advice"),
    [
        ("", {"mixer": "mien.py:P"}, "Did you mean 'mine.py'?"),
        ("", {"mixer": "mine:P"}, "use 'mine.py:P'"),
        ("def total(x): pass", {"mixer": "mine.py:totl"}, "Did you mean 'total'?"),
        ("P = nn.Linear(1, 1)", {"mixer": "mine.py:P"}, "an instance of Linear"),
        ("def P(x): pass", {"agent": "mine.py:P"}, "nn.Module with parameters"),
        ("def P(x, scale): pass", {"bonus": "mine.py:P"}, "Set learner.bonus_args.scale"),
        (module("pass", "pass"), {"agent": "mine.py:P", "agent_args": {"widht": 3}}, "Did you mean 'width'?"),
        (module("self.net = nn.LazyLinear(5)", "pass"), {"agent": "mine.py:P"}, "`net.weight` has no shape"),
        (module("self.double()", "pass"), {"agent": "mine.py:P"}, "must be float32"),
        (module("self.net.bias.data /= 0", "pass"), {"agent": "mine.py:P"}, "`net.bias` starts with"),
        (module("self.memory_size = 2.5", "pass"), {"agent": "mine.py:P"}, "a whole number"),
        ("", {"mixer": "toy_parts:total", "regularizer": 0.1}, "set learner.regularizer=0"),
    ],
)
def test_a_part_that_cannot_be_made_gets_advice(source, learner, advice):
    write(source)
    assert advice in refusal(**learner)


def test_a_fault_in_a_mixer_is_not_blamed_on_the_rule_that_calls_it():
    write("def P(x):\n  assert x.q.requires_grad\n  return x.chosen.sum(1)")
    assert refusal(mixer="mine.py:P", target_rule="toy_parts:double_q").startswith("learner.mixer=")


@pytest.mark.parametrize(
    ("learner", "advice"),
    [
        ({"mixer": "qmx"}, "Did you mean 'qmix'?"),
        ({"agent": "transformer"}, "Choices: asn, atm, gru, mlp, updet. Name your own as FILE.py:NAME"),
        ({"mixer": "mine.py"}, "as in 'mine.py:NAME'"),
        ({"bonus": "novelty"}, "should be FILE.py:NAME or MODULE:NAME"),
        ({"mixer_args": {"heads": 2}}, "has no effect unless learner.mixer is"),
        ({"td_weight": 0}, "nothing to learn"),
    ],
)
def test_a_wrong_setting_is_explained(learner, advice):
    with pytest.raises(demar.SettingsError) as caught:
        resolve(TASK, None, {"learner": learner})
    assert advice in str(caught.value)


def test_a_missing_file_is_refused_without_loading_pytorch():
    script = """
        import sys, demar
        try:
            demar.train("grid/pass", learner={"mixer": "mine.py:P"})
        except demar.DemarError as error:
            print("There is no file" in str(error), "torch" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", dedent(script)], text=True) == "True False\n"


@pytest.mark.parametrize(
    ("result", "error", "advice"),
    [("1 / 0", PartError, "line 3: ZeroDivisionError"), ("x.rewards.log()", demar.DivergedError, "`log` at")],
)
def test_a_fault_that_only_real_episodes_show_ends_the_run_and_keeps_its_checkpoint(result, error, advice):
    write(f"def P(x):\n  return {result} if x.rewards.min() < 0 else x.rewards")
    with pytest.raises(error, match=advice):
        train(bonus="mine.py:P")
    write("def P(x):\n  return x.rewards")
    assert train(bonus="mine.py:P").metrics[-1]["updates"] > 0


def test_a_run_does_not_resume_with_other_parameters():
    write(module("self.scale = nn.Parameter(torch.ones(2))", "return self.net(x)"))
    before = contents(train(agent="mine.py:P").path)
    write(module("self.scale = nn.Parameter(torch.ones(3))", "return self.net(x)"))  # padded to the same size
    with pytest.raises(demar.RunFolderError, match=r"learner\.agent=mine\.py:P have changed"):
        train(agent="mine.py:P")
    assert contents(Path("run")) == before


def test_a_part_may_be_annotated_with_names_that_only_type_checkers_import():
    write(module("", "return self.net(x)").replace("sizes, width=4", "sizes: Absent, width: Absent = 4"))
    assert train(agent="mine.py:P", agent_args={"width": 2}).metrics[-1]["updates"] > 0
