"""One run under a seeded series of faults."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import demar
from campaign.cluster import TASK, Cluster
from campaign.evidence import Evidence
from campaign.tagged import STEPS
from small_runs import settings_of

KINDS = (
    *(f"kill {name}" for name in ("coordinator", "replay", "learner", "actor", "Redis")),
    "freeze actor for 12 s",
    "freeze actor holding a permit",
    "freeze actor holding an evaluation",
    *(f"cut {name}" for name in ("coordinator", "replay", "Redis")),
)
WINDOW = 96
"""Episodes for each fault, which lands in the first half of them."""
_CUTS = 8  # connections dropped by one fault


@dataclass(frozen=True)
class Landing:
    kind: str
    in_save: bool
    """A checkpoint was being written."""
    in_recovery: bool
    """It came within two seconds of the previous fault, without waiting for the run to recover."""


def run_with_faults(folder, kinds, rng, max_lag):
    """The faults as they landed, and what the run left. Raises if a service fails or the run hangs."""
    settings = _settings(len(kinds), rng.randrange(2**31), max_lag)
    with Cluster(folder, settings) as cluster:
        landings = [_land(cluster, number, kind, rng) for number, kind in enumerate(kinds)]
        cluster.wait(lambda: not (cluster.thaws or _any_cuts(cluster)), "the last faults to pass")
        cluster.allow(2**62)
        cluster.finish()
        assert not any(folder.glob("freeze-in-*")), "a fault did not land"
        evidence = Evidence.gather(folder, cluster.redis.client.keys())
    steps = evidence.history[-1]["step"] + 100
    resumed = demar.train(TASK, out=folder / "run", progress=False, **settings | {"steps": steps})
    evidence.resumed = resumed.metrics
    return landings, evidence


def _settings(faults, seed, max_lag):
    episodes = (faults + 1) * WINDOW
    changes = {
        "seed": seed,
        "steps": episodes * STEPS,
        "actor.epsilon_end": 1,  # actions are part of the tag
        "replay.capacity": 2 * episodes,  # so the last checkpoint holds every episode that was trained on
        "replay.max_lag": max_lag,
        "evaluation.every": WINDOW * STEPS // 2,
        "checkpoint.every_seconds": 0.25,
    }
    return settings_of(TASK, **changes)


def _land(cluster, number, kind, rng):
    due, pause, pick = number * WINDOW + rng.randrange(16, WINDOW // 2), rng.uniform(0, 2), rng.random()
    in_recovery, aims_at_save = rng.random() < 0.25 and number > 0, rng.random() < 0.5
    cuts = [rng.randrange(12) for _ in range(_CUTS)]
    cluster.allow((number + 1) * WINDOW)
    awaited = f"episode {due}, which never comes if earlier ones were lost"
    await_due = partial(cluster.wait, lambda: cluster.describe().episodes >= due, awaited)
    if in_recovery:
        with suppress(TimeoutError):
            await_due(seconds=pause)
        in_recovery = cluster.describe().episodes < number * WINDOW
    else:
        await_due()
    verb, target, *_ = kind.split()
    actors = cluster.wait(cluster.working_actors, "an actor to be at work") if target == "actor" else []
    in_save = aims_at_save and not in_recovery and cluster.await_save(0.5)

    if verb == "cut":
        cluster.proxies[target].cuts.extend(cuts)
    elif "holding" in kind:
        cluster.freeze_next_to("collect" if "permit" in kind else "evaluate")
    elif verb == "freeze":
        cluster.freeze(actors[int(pick * len(actors))])
    elif target == "actor":
        actors[int(pick * len(actors))].restart()
    else:
        (cluster.redis if target == "Redis" else cluster.services[target]).restart()
    return Landing(kind, in_save, in_recovery)


def _any_cuts(cluster):
    return any(proxy.cuts for proxy in cluster.proxies.values())
