"""Evaluation episodes as figures."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from demar_core.episode import Episode

_OUR_NAMES = {
    *("step", "episode", "episodes", "updates", "seconds", "return", "length", "train_return"),
    *("loss", "q_tot", "q_agent", "sensitivity", "q_estimate", "q_true", "q_low", "q_high", "q_out_of_range"),
    *("regularizer", "mixer_subset", "states_visited", "mixture_entropy", "member", "members", "selection"),
}


def episode_figures(episode: Episode) -> dict[str, float]:
    """Its return, length and `info` values. An `info` name that is ours gains `info_`."""
    info = {f"info_{name}" if name in _OUR_NAMES else name: value for name, value in episode.outcome.items()}
    return {"return": episode.task_return, "length": episode.steps} | info


def summarize(episodes: Iterable[Episode]) -> list[dict[str, float]]:
    """Each member's mean figures."""
    members: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for episode in episodes:
        for name, value in episode_figures(episode).items():
            members[episode.member][name].append(value)
    if any("success" in columns for columns in members.values()):
        for columns in members.values():  # an episode that reports no success had none
            columns["success"] += [0.0] * (len(columns["return"]) - len(columns["success"]))
    return [{name: fmean(values) for name, values in members[member].items()} for member in sorted(members)]
