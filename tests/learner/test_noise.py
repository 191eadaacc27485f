"""`env.noise`: how much of it each forward pass reads, and when it is fresh or the same."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from demar_actor.actor import Actor
from demar_core.messages import Assignment
from demar_core.task import Features, Frame
from demar_learner.learner import Learner
from demar_networks import team
from demar_networks.agents import AgentNetwork
from demar_networks.noise import EPISODE_KEY
from learning import CPU, GRID, REAL, make_settings, random_episode, random_episodes, random_features
from plain_update import agent_inputs, encode
from pretend_gpu import GPU, PretendGpu

FORMS = ["sensor", "redrawn", "accumulated"]
SCALE = 0.5


def noisy(form, members=1, kind="uniform", learner=None, **others):
    env = {"noise": kind, "noise_form": form, "noise_scale": SCALE}
    return make_settings(members, env=env, learner=learner, **others)


@pytest.fixture(autouse=True)
def unpadded_batches(monkeypatch):
    monkeypatch.setattr("demar_learner.launching.repeats._ROW_STEP", 1)


@pytest.fixture
def agent_passes(monkeypatch):
    """The first member's inputs in each forward pass of any agent network."""
    passes, forward = [], AgentNetwork.__call__

    def watched(network, layers, inputs, *others):
        passes.append(np.array(inputs.dense[0].tolist()))
        return forward(network, layers, inputs, *others)

    monkeypatch.setattr(AgentNetwork, "__call__", watched)
    monkeypatch.setattr(team, "RecordedStepper", team.Stepper)  # which calls the network at every step
    return passes


def watch_mixer(learner):
    passes, mixer = [], learner.values.mixer
    learner.values.mixer = lambda *given: passes.append(given[-1]) or mixer(*given)
    learner.values.mixer.layout = mixer.layout
    return passes


def clean_inputs(spec, settings, episode):
    rows = [agent_inputs(spec, settings.learner, episode, t) for t in range(episode.steps + 1)]
    return torch.cat(rows).numpy()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("spec", "kind", "mean", "deviation"),
    [
        (replace(REAL, state=Features(300)), "uniform", SCALE / 2, SCALE / 12**0.5),
        (replace(GRID, state=Features(75, (3,) * 75)), "gaussian", SCALE, SCALE),
    ],
)
def test_each_pass_reads_its_forms_offset_and_replay_stays_clean(
    agent_passes, form, spec, kind, mean, deviation
):
    settings = noisy(form, kind=kind, learner={"batch_size": 1})
    learner, episode = Learner(spec, settings, CPU), random_episode(spec, 150, np.random.default_rng(0))
    scenes = watch_mixer(learner)
    learner.ingest([episode])
    learner.tick()
    learner.tick()
    for name in ("obs", "state"):
        np.testing.assert_array_equal(learner.mirror.columns[name][1:152], getattr(episode, name))

    def assert_draws(offsets, count):
        assert offsets.mean() == pytest.approx(
            count * mean, abs=4 * deviation * (count / offsets.size) ** 0.5
        )
        assert offsets.std() == pytest.approx(deviation * count**0.5, rel=0.15)

    observed = len(encode(spec.observation, episode.obs[0, 0]))
    on_agents = np.array(agent_passes) - clean_inputs(spec, settings, episode)
    states = np.array([encode(spec.state, state) for state in episode.state])
    on_states = np.array([scene.state.dense[0].numpy() for scene in scenes]) - states
    for offsets in on_agents:
        assert_draws(offsets[:, :observed], 1)
        assert not offsets[:, observed:].any() if form == "sensor" else offsets[:, observed:].all()
    for online, target in (on_states[:2], on_states[2:]):
        assert_draws(online[:-1], 1)
        assert_draws(target[:-1], 2 if form == "accumulated" else 1)
        assert_draws(target[-1], 1)
        if form == "accumulated":  # the first of the two is the online mixer's
            assert_draws((target - online)[:-1], 1)
    for passes in (on_agents[..., :4], on_states[..., :4]):
        distinct = np.unique(passes.reshape(-1, 4).round(4), axis=0)
        assert len(distinct) == pytest.approx(passes.shape[1] * (1 if form == "sensor" else 4), rel=0.01)


class Wandering:
    """Shows random values for five steps."""

    def __init__(self, spec):
        self.spec = spec

    def reset(self, seeds):
        self._slots, self._steps, self._rng = len(seeds), -1, np.random.default_rng(0)
        return self.step(None)

    def step(self, actions):
        frame, self._steps = Frame.blank(self.spec, self._slots), self._steps + 1
        frame.obs[:] = random_features(self.spec.observation, (self.spec.views,), self._rng)
        frame.truncated[:] = self._steps == 5
        return frame

    def outcome(self, slot):
        return {}


def test_recorded_steps_read_each_steps_noise(monkeypatch):
    settings, values = noisy("redrawn"), []
    for stepper in (team.RecordedStepper, team.Stepper):
        monkeypatch.setattr(team, "RecordedStepper", stepper)
        teams = Actor(Wandering(REAL), settings)._teams
        teams.begin(Learner(REAL, settings, CPU).weights(), np.array([0]), np.array([7]))
        values.append([teams.q_values(Frame.blank(REAL, 1).obs) for _ in range(4)])
    np.testing.assert_array_equal(*values)


@pytest.mark.parametrize("form", ["sensor", "redrawn"])
@pytest.mark.parametrize(("spec", "agent"), [(REAL, "gru"), (GRID, "gru"), (GRID, "toy_parts:Gru")])
def test_the_learner_sees_what_the_actor_saw_only_under_sensor_noise(agent_passes, form, spec, agent):
    settings = noisy(form, learner={"agent": agent, "batch_size": 1})
    learner, actor = Learner(spec, settings, CPU), Actor(Wandering(spec), settings)
    scenes = watch_mixer(learner)
    agent_passes.clear()
    episodes = actor.collect(Assignment(learner.weights(), np.ones(1), 0.5, (0,)), 2)
    learner.ingest(episodes[1:])
    learner.tick()
    first, second = np.split(np.array(agent_passes[:5]), 2, axis=1)
    observed = len(encode(spec.observation, episodes[0].obs[0, 0]))
    assert (first != second)[..., :observed].all()  # the task showed both the same
    trained_on = agent_passes[5].reshape(6, *second.shape[1:])[:5]
    shown_to_parts = scenes[0].views[0].situation.obs.numpy()
    for same in (trained_on == second, shown_to_parts == second[..., :observed]):
        assert same.all() if form == "sensor" else not same.any()


@pytest.mark.parametrize("form", ["sensor", "redrawn"])
def test_evaluation_is_noisy_and_repeatable_and_reports_nothing_of_its_own(agent_passes, form):
    settings = noisy(form)
    weights, actor = Learner(REAL, settings, CPU).weights(), Actor(Wandering(REAL), settings)
    episodes = [next(actor.evaluate(weights, (seed,), 1)) for seed in (1, 1, 2)]
    once, again, other = np.array(agent_passes).reshape(3, 15, -1)
    offsets = once - clean_inputs(REAL, settings, episodes[0])[:15]
    assert offsets[:, :5].mean() == pytest.approx(SCALE / 2, abs=0.06)
    assert offsets[:, 5:].any() == (form == "redrawn")
    assert (once == again).all() and (once != other)[:, :5].all()
    assert not episodes[0].outcome


def test_a_replayed_graph_draws_fresh_noise(agent_passes, monkeypatch):
    with PretendGpu(monkeypatch) as pretend:
        learner = Learner(REAL, noisy("redrawn", fused=True), GPU)
        learner.ingest([random_episode(REAL, 3, np.random.default_rng(0))])
        monkeypatch.setattr("pretend_gpu._WAITING", set())  # so that the test may look
        for _ in range(3):
            learner.tick()
    assert pretend.replays == 2 and len(np.unique(agent_passes, axis=0)) == 6


@pytest.mark.parametrize("form", ["sensor", "accumulated"])
def test_a_restored_learner_carries_on_with_the_same_noise(form):
    rng, settings = np.random.default_rng(0), noisy(form, 2)
    episodes = [replace(e, outcome={EPISODE_KEY: 1e9 + e.steps}) for e in random_episodes(REAL, 6, rng, 2)]
    original, restored = Learner(REAL, settings, CPU), Learner(REAL, settings, CPU)
    original.ingest(episodes)
    original.tick()
    state, segments = original.snapshot()
    restored.restore(deepcopy(state), segments)
    for learner in (original, restored):
        learner.tick()
    assert torch.equal(original.values.weights, restored.values.weights)


@pytest.mark.parametrize(("form", "draws"), [("redrawn", [1, 1, 1, 1]), ("accumulated", [1, 2, 3, 4])])
def test_each_of_sub_avgs_past_mixers_is_a_pass_of_its_own(form, draws):
    spec, settings = replace(REAL, state=Features(300)), noisy(form, learner={"target_rule": "sub-avg"})
    learner, episode = Learner(spec, settings, CPU), random_episode(spec, 1, np.random.default_rng(0))
    scenes = watch_mixer(learner)
    learner.ingest([episode])
    learner.tick()
    offsets = np.array([scene.state.dense[0, ::2].numpy() - episode.state[0] for scene in scenes])
    assert offsets.mean((1, 2)) == pytest.approx(np.multiply(draws, SCALE / 2), rel=0.06)
    assert offsets.std((1, 2)) == pytest.approx(np.sqrt(draws) * SCALE / 12**0.5, rel=0.1)
    assert len(np.unique(offsets, axis=0)) == 4
