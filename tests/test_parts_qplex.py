"""The QPLEX example: its equations, the property that it is built for, and what it can learn."""

import itertools
import re
import runpy

import pytest
import torch

import demar
from demar.parts import Choice, Sizes, greedy
from toy_parts import EXAMPLES

AGENTS, ACTIONS, STATE, HEADS = 3, 4, 5, 2
JOINT_ACTIONS = torch.tensor(list(itertools.product(range(ACTIONS), repeat=AGENTS)))


@pytest.fixture(params=range(3))
def case(request):
    """A mixer with large weights, a state, the agents' values, and a mask."""
    torch.manual_seed(request.param)
    mixer = runpy.run_path(EXAMPLES / "qplex.py")["Qplex"](Sizes(AGENTS, ACTIONS, 1, STATE, 1), 8, HEADS)
    for parameter in mixer.double().parameters():
        parameter.data *= 3
    q = torch.randn(AGENTS, ACTIONS, dtype=torch.float64)
    legal = q < q.amax(1, keepdim=True)  # the highest values must not count
    return mixer, torch.randn(STATE, dtype=torch.float64), q.requires_grad_(), legal


def mixed(mixer, state, q, legal, actions):
    state, q, legal = (values.expand(len(actions), *values.shape) for values in (state, q, legal))
    chosen = q.gather(2, actions[..., None])[..., 0]
    return mixer(Choice(state, state, None, legal, q, actions, chosen))[0]


def allowed(legal):
    return JOINT_ACTIONS[legal[torch.arange(AGENTS), JOINT_ACTIONS].all(1)]


def test_it_equals_the_papers_equations_written_out(case):
    mixer, state, q, legal = case
    actions = allowed(legal)
    for joint, actual in zip(actions, mixed(*case, actions), strict=True):
        one_hots = torch.eye(ACTIONS)[joint].flatten()
        v_tot = a_tot = 0
        for i in range(AGENTS):
            value = max(q[i, action] for action in range(ACTIONS) if legal[i, action])
            weight = abs(mixer.weight(state)[i])
            importance = sum(
                abs(mixer.head_scale(state)[head])
                * mixer.agent_gate(state)[head * AGENTS + i].sigmoid()
                * mixer.action_gate(torch.cat([state, one_hots]))[head * AGENTS + i].sigmoid()
                for head in range(HEADS)
            )
            v_tot += weight * value + mixer.bias(state)[i]
            a_tot += importance * weight * (q[i, joint[i]] - value)
        torch.testing.assert_close(actual, v_tot + a_tot)


def test_the_agents_greedy_actions_are_the_best_joint_action(case):
    *_, q, legal = case
    actions = allowed(legal)
    assert actions[mixed(*case, actions).argmax()].tolist() == greedy(q, legal).tolist()


def test_no_gradient_flows_through_the_advantages(case):
    mixer, state, q, legal = case
    worst = greedy(-q, legal)
    (slopes,) = torch.autograd.grad(mixed(*case, worst[None]), q)
    torch.testing.assert_close(slopes, torch.eye(ACTIONS)[worst] * mixer.weight(state).abs()[:, None])


def test_it_uses_only_the_public_interface():
    imports = re.findall(r"^\s*(?:from|import) (demar\S*)", (EXAMPLES / "qplex.py").read_text(), re.MULTILINE)
    assert imports == ["demar.parts"]


def test_it_learns_payoffs_that_no_monotonic_mixer_can_represent(tmp_path):
    # Each agent's better action depends on the other's. The best monotonic fit has a squared error of 6.
    settings = {"env.args.payoffs": [[8, -6], [-6, 0]], "steps": 600, "evaluation.every": 120, "threads": 1}
    settings |= {"learner.mixer": f"{EXAMPLES}/qplex.py:Qplex", "learner.updates_per_episode": 1}
    task, config = f"{EXAMPLES}/matrix_game.py:MatrixGame", EXAMPLES / "matrix_game.yaml"
    last = demar.train(task, config=config, out=tmp_path, progress=False, **settings).metrics[-1]
    assert last["return"] == 8
    assert last["loss"] < 1
