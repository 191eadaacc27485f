"""What the ablations and baselines learn, keep and hand to actors."""

from copy import deepcopy
from dataclasses import replace
from math import log

import numpy as np
import pytest
import torch

from demar_actor.actor import Actor
from demar_core.messages import OWN_CHOICE, Assignment
from demar_core.settings import EnvSettings
from demar_envs.registry import open_task
from demar_learner.exploration.baselines.cmae import without_loops
from demar_learner.exploration.baselines.erl import cross, mutate
from demar_learner.learner import Learner
from demar_proto.state_codec import decode_state, encode_state
from learning import CPU, GRID, REAL, VDN, make_batch, make_settings, random_episode, random_episodes, whole

VANILLA = {"objective": "vanilla", "constraint": "vanilla", "state_weight": None}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def mean_bonus(source, *episodes):
    batch = make_batch(*(whole([episode]) for episode in episodes))
    return source.bonus(batch)[:, :-1].mean(1).tolist()


@pytest.mark.parametrize(
    ("spec", "explore", "members", "population"),
    [
        (GRID, "population", 2, VANILLA | {"table_size": 40}),
        (REAL, "population", 2, VANILLA),
        (GRID, "rnd", 1, {}),
        (GRID, "same", 1, {}),
        (REAL, "same", 1, {}),
        (GRID, "eiti", 1, {}),
        (REAL, "emc", 2, {}),
        (REAL, "cds", 1, {}),
        (GRID, "dvd", 2, {"history": 1}),
        (GRID, "erl", 5, {}),
        (GRID, "cmae", 1, {}),
    ],
)
@pytest.mark.parametrize("saved_after", [0, 3])
def test_a_restored_learner_carries_on_exactly(rng, spec, explore, members, population, saved_after):
    env = {"normalize_observations": True, "normalize_rewards": True}
    settings = make_settings(members, explore=explore, population=population, env=env, learner=VDN)
    episodes = random_episodes(spec, 42, rng, members)
    rounds = [episodes[at : at + 7] for at in range(0, 42, 7)]

    def train(learner, rounds):
        seen = [vars(learner.diagnostics())]
        for episodes in rounds:
            seen.append(learner.ingest(episodes))
            learner.tick()
        return seen, vars(learner.diagnostics(True)), vars(learner.weights()), learner.exploration.state()

    original, restored = Learner(spec, settings, CPU), Learner(spec, settings, CPU)
    train(original, rounds[:saved_after])
    state, segments = original.snapshot()
    restored.restore(decode_state(encode_state(state)), segments)
    np.testing.assert_equal(train(restored, rounds[saved_after:]), train(original, rounds[saved_after:]))


def always(action, rng, member=0):
    episode = random_episode(REAL, 30, rng, member)
    episode.legal[:], episode.actions[:] = True, action
    return episode


def test_under_the_vanilla_constraint_a_members_own_habits_stay_surprising(rng):
    learner = Learner(REAL, make_settings(2, explore="population", population=VANILLA), CPU)
    learner.ingest([always(member, rng, member) for member in (0, 1) * 40])
    mixtures = learner.exploration.sources["mixture"]
    assert min(mean_bonus(mixtures, always(0, rng), always(1, rng))) > 2
    assert max(mean_bonus(mixtures, always(1, rng), always(0, rng))) < 0.3


def test_the_networks_entropy_is_that_of_the_joint_actions(rng):
    learner, episodes = Learner(REAL, make_settings(explore="population"), CPU), []
    for _ in range(30):
        episodes.append(always(rng.integers(2, size=(30, 3)), rng))
        episodes[-1].legal[..., 2:] = False
    learner.ingest(episodes)
    assert learner.diagnostics(True).measures["mixture_entropy"] == pytest.approx(3 * log(2), abs=0.05)


def test_rnd_learns_to_tell_familiar_states_from_new_ones(rng):
    learner = Learner(REAL, make_settings(explore="rnd"), CPU)
    familiar, new = random_episode(REAL, 5, rng), random_episode(REAL, 5, rng)
    learner.ingest([familiar] * 60)
    known, unknown = mean_bonus(learner.exploration.sources["rnd"], familiar, new)
    assert known < unknown / 10


def test_emcs_team_learns_from_task_rewards_alone_and_its_target_follows_slowly(rng):
    episodes, teams = random_episodes(REAL, 4, rng), []
    for weight in (0, 100):
        learner = Learner(REAL, make_settings(explore="emc", population={"baseline_weight": weight}), CPU)
        learner.ingest(episodes)
        curiosity = learner.exploration.sources["emc"]
        before, error = deepcopy(curiosity.state()["vdn"]), mean_bonus(curiosity, episodes[0])
        learner.tick()
        after = curiosity.state()["vdn"]
        moved = after["online"]["weights"] - before["target"]
        np.testing.assert_allclose(after["target"] - before["target"], 0.005 * moved, atol=1e-7)
        assert moved.any() and mean_bonus(curiosity, episodes[0]) < error
        teams.append((after["online"]["weights"], learner.weights().agents))
    assert [np.array_equal(*pair) for pair in zip(*teams, strict=True)] == [True, False]


def test_cds_shows_each_agents_history_to_every_other_identity(rng):
    learner, episode = Learner(REAL, make_settings(explore="cds"), CPU), random_episode(REAL, 4, rng)
    found = learner.exploration.sources["cds"]._values_by_identity(make_batch(whole([episode])))
    agent = learner.values.agent
    for who in range(3):
        cloned = replace(episode, obs=episode.obs[:, [who] * 3], actions=episode.actions[:, [who] * 3])
        batch = make_batch(whole([cloned]))
        q = agent(
            learner.values.agent_layers, agent.inputs(batch["obs"], batch.last_actions), batch.sequences
        )
        torch.testing.assert_close(found[:, 0, :, who], q[0][0, 0].transpose(0, 1).roll(-who, 0))


def test_dvd_drives_members_apart_while_lambda_is_not_zero(rng):
    episodes, penalties = random_episodes(GRID, 6, rng, members=3), []
    for arm in (0, 1):
        learner = Learner(GRID, make_settings(3, explore="dvd", learner=VDN | {"agent": "mlp"}), CPU)
        learner.values.weights[1:] = learner.values.weights[0] * (1 + 0.1 * torch.tensor([[1], [-1]]))
        learner.ingest(episodes)
        diversity = learner.exploration.sources["dvd"]
        diversity.restore(diversity.state() | {"arm": arm})
        for _ in range(20):
            learner.tick()
        penalties.append(diversity.update(None, None, {"rows": torch.arange(20), "odds": 10}).item())
    assert penalties[1] < penalties[0] - 0.5


def test_dvds_bandit_settles_on_the_lambda_under_which_returns_improve(rng):
    diversity = Learner(GRID, make_settings(2, explore="dvd", population={"history": 1}), CPU)
    diversity, level, arms = diversity.exploration.sources["dvd"], 0, []
    for _ in range(40):
        arms.append(diversity.state()["arm"])
        level += 1 if arms[-1] == 0 else -1
        for _ in range(2):
            diversity.record(replace(random_episode(GRID, 1, rng), rewards=np.float32([level])), {})
    assert arms[0] == 1 and sum(arms[20:]) <= 1


def test_erl_keeps_its_elite_and_puts_the_learner_in_the_weakests_place(rng):
    learner = Learner(GRID, make_settings(6, explore="erl"), CPU)
    before, returns = learner.weights().agents, [0, 3, 9, 1, 5, 4]
    episodes = [
        replace(random_episode(GRID, 1, rng, m), rewards=np.float32([r])) for m, r in enumerate(returns)
    ]
    learner.ingest(episodes[:5])
    assert np.array_equal(learner.weights().agents, before)  # one has yet to play
    learner.ingest(episodes[5:])
    after = learner.weights().agents
    assert (after == before).all((1, 2)).tolist() == [True, False, True, False, False, False]
    assert np.array_equal(after[3], before[0])
    assert all(np.mean((after[child] == before[2])[before[2] != 0]) > 0.25 for child in (1, 4, 5))

    learner.tick()
    assert learner.updates == 1 and learner.mirror.pools[0].added == 6
    assert (learner.weights().agents != after).any((1, 2)).tolist() == [True] + [False] * 5


def test_erls_crossover_takes_whole_units_and_its_mutation_few_weights(rng):
    child = cross(np.zeros((1, 7, 400)), np.ones((1, 7, 400)), rng)
    assert (child == child[:, :1]).all() and 0.4 < child.mean() < 0.6
    changes = np.array([mutate(np.full((40, 50), 2.0), rng) - 2 for _ in range(50)])
    assert 80 < np.count_nonzero(changes, (1, 2)).max() <= 100
    assert np.median(abs(changes[changes != 0])) == pytest.approx(0.2 * 0.75, rel=0.15)


def test_cmae_cuts_the_loops_out_of_a_path():
    assert without_loops(np.array([7, 8, 7, 3, 4, 5, 4, 9])) == [2, 3, 6]
    assert without_loops(np.array([7])) == []


def test_cmae_returns_to_the_least_tried_pair_of_its_space(rng):
    learner = Learner(GRID, make_settings(explore="cmae"), CPU)
    episode = random_episode(GRID, 21, rng)
    episode.state[:], episode.rewards[:] = 0, 0
    episode.state[10:, 0], episode.state[20:, 0] = 1, 2
    # At 0 and 1, every joint action is tried. The last at each leads on, and at 2 only (0, 0) is tried.
    episode.actions[:] = [divmod(joint, 3) for joint in [*range(9), 5, *range(9), 7, 0]]
    learner.ingest([episode])
    scripts = learner.diagnostics().scripts
    assert scripts.shape == (8, 8, 2) and (scripts[:, :2] == [[1, 2], [2, 1]]).all()
    assert scripts[:, 2].any(1).all() and len(np.unique(scripts[:, 3:], axis=0)) == 8
    entropy = (17 * log(21) + 2 * 2 * log(21 / 2)) / 21
    assert learner.exploration.sources["cmae"].normalised_entropy((0,)) == pytest.approx(entropy / log(3 * 9))

    learner.ingest([replace(episode, rewards=episode.rewards + 1)])
    assert 0 < (learner.diagnostics().scripts == OWN_CHOICE).all((1, 2)).sum() < 8


def test_an_actor_follows_a_script_and_otherwise_chooses(rng):
    env = open_task("grid/room", EnvSettings(args={"size": 10, "max_steps": 5}))
    settings, scripts = make_settings(), rng.integers(4, size=(3, 5, 2))
    scripts[1] = OWN_CHOICE
    free = Assignment(Learner(env.spec, settings, CPU).weights(), np.ones(1), 0.5, (0,))
    unled, led = (Actor(env, settings).collect(each, 3) for each in (free, replace(free, scripts=scripts)))
    scripts[1] = unled[1].actions
    assert np.array_equal([episode.actions for episode in led], scripts)
