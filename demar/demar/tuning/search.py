"""The search rule: from the outcomes so far to the next trials, or to a choice. It knows nothing of runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import hypot, log

from demar.presets.base import Preset, ensembles
from demar.tuning.outcomes import Ending, Outcome, Stable, Unstable

_RUNG, _RUNG_FACTOR = 0.01, 5
"""Regularisers lie on a ladder through the paper's 0.002, 0.01 and 0.05."""
_SHARE_OF_LOSS = 0.01
_MOST_RISES, _MOST_FALLS = 3, 3
_MIXERS = ((3, 2), (10, 4), (10, 9))
_AGENT_NETS = ((3, 2), (10, 4))


@dataclass(frozen=True)
class Candidate:
    """DEMAR's five numbers; each pair is an ensemble and its subset. The defaults are QMIX."""

    regularizer: float = 0.0
    mixers: tuple[int, int] = (1, 1)
    agent_nets: tuple[int, int] = (1, 1)

    def settings(self) -> Preset:
        return ensembles(self.mixers, self.agent_nets, self.regularizer)

    def __str__(self) -> str:
        pairs = {"mixers": self.mixers, "agent nets": self.agent_nets}
        parts = [f"{name} {size}/{subset}" for name, (size, subset) in pairs.items() if size > 1]
        return ", ".join([f"regularizer {self.regularizer:g}", *parts])


@dataclass(frozen=True)
class Round:
    """Trials that can run side by side."""

    reason: str
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True)
class Search:
    rounds: list[Round]
    """All so far. Until there is a conclusion, the last one waits for its outcomes."""
    conclusion: str | None = None
    choice: Candidate | None = None
    """None also where no trial was stable."""


type Outcomes = Mapping[Candidate, Outcome]


def search(outcomes: Outcomes, usual_regularizer: float) -> Search:
    """`usual_regularizer` is where to start if QMIX fails too soon to show the scale of its loss."""
    rounds: list[Round] = []
    known: dict[Candidate, Outcome] = {}
    for each in _rounds(known, usual_regularizer):
        rounds.append(each)
        if not outcomes.keys() >= set(each.candidates):
            return Search(rounds)
        known |= {candidate: outcomes[candidate] for candidate in each.candidates}
    best = _best(known)
    if isinstance(known[best], Unstable):
        return Search(rounds, "No trial kept Q in its range.")
    return Search(rounds, _why(best, known), best)


def _rounds(known: Outcomes, usual_regularizer: float) -> Iterator[Round]:
    """`known` gains each round's outcomes before the next round is asked for."""
    yield Round("Plain QMIX shows whether Q explodes at all.", (Candidate(),))
    if isinstance(plain := known[Candidate()], Unstable):
        first = usual_regularizer if plain.loss is None else _SHARE_OF_LOSS * plain.loss
        source = "the usual one" if plain.loss is None else f"1% of QMIX's loss, which was {plain.loss:.2g}"
        yield from _regularizers(known, first, f"Q exploded. The first regulariser is near {source}.")

    base = replace(_best(known), mixers=_MIXERS[0])
    weaker = _rung(base.regularizer, -1) if base.regularizer else None
    if weaker and isinstance(known.get(Candidate(weaker)), Unstable):
        reason = "Mixers are next, also with the regulariser below, which was too weak alone."
        yield Round(reason, (base, replace(base, regularizer=weaker)))
    else:
        yield Round("Mixers are next.", (base,))

    with_mixers = _best({each: outcome for each, outcome in known.items() if each.mixers == _MIXERS[0]})
    larger = [replace(with_mixers, mixers=pair) for pair in _MIXERS[1:]]
    yield from _while_bias_hurts(known, with_mixers, larger, "more mixers")
    best = _best(known)
    larger = [replace(best, agent_nets=pair) for pair in _AGENT_NETS]
    yield from _while_bias_hurts(known, best, larger, "more agent networks")


def _regularizers(known: Outcomes, near: float, reason: str) -> Iterator[Round]:
    """Up until Q holds or the mixer is muted. If it holds at once, down for as long as that pays."""
    last = Candidate(_rung(near, 0))
    yield Round(reason, (last,))
    if isinstance(known[last], Unstable):
        for rise in range(1, _MOST_RISES + 1):
            if isinstance(known[last], Stable) or _is_muted(known[last]):
                return
            last = Candidate(_rung(near, rise))
            yield Round("Q still exploded, so the regulariser rises.", (last,))
        return
    for fall in range(1, _MOST_FALLS + 1):
        lower = Candidate(_rung(near, -fall))
        yield Round("Q held. A smaller regulariser may cost less return.", (lower,))
        if not _clearly_beats(known[lower], known[last]):
            return
        last = lower


def _while_bias_hurts(
    known: Outcomes, last: Candidate, larger: list[Candidate], more: str
) -> Iterator[Round]:
    """A minimum over more networks only lowers Q, so it is no remedy where Q is too low or play got worse."""
    for candidate in larger:
        best = known[_best(known)]
        if not (_is_too_high(best) and _is_too_high(known[last])):
            return
        if isinstance(known[last], Stable) and _clearly_beats(best, known[last]):
            return
        trouble = "is still overestimated" if isinstance(best, Stable) else "still explodes"
        yield Round(f"Q {trouble}, which calls for {more}.", (candidate,))
        last = candidate


def _rung(near: float, shift: int) -> float:
    return float(f"{_RUNG * _RUNG_FACTOR ** (round(log(near / _RUNG, _RUNG_FACTOR)) + shift):.1g}")


def _is_too_high(outcome: Outcome) -> bool:
    return outcome.overestimates if isinstance(outcome, Stable) else outcome.ending is not Ending.BELOW


def _is_muted(outcome: Outcome) -> bool:
    return isinstance(outcome, Unstable) and outcome.is_muted


def _clearly_beats(one: Outcome, other: Outcome) -> bool:
    if isinstance(one, Stable) and isinstance(other, Stable):
        return one.score - other.score > hypot(one.error, other.error)
    return isinstance(one, Stable)


def _stable(known: Outcomes) -> dict[Candidate, Stable]:
    return {candidate: outcome for candidate, outcome in known.items() if isinstance(outcome, Stable)}


def _leaders(known: Outcomes) -> dict[Candidate, Stable]:
    """The stable trials whose return cannot be told from the highest."""
    stable = _stable(known)
    top = max(stable.values(), key=lambda outcome: outcome.score)
    return {candidate: outcome for candidate, outcome in stable.items() if not _clearly_beats(top, outcome)}


def _best(known: Outcomes) -> Candidate:
    """Among leaders, sound estimates count first, then fewer networks. Without any, the most guarded."""
    if not _stable(known):
        # Not the one that lasted longest: a muted mixer only puts the explosion off, and nothing is learnt.
        return max(known, key=lambda each: (not _is_muted(known[each]), each.mixers, each.regularizer))
    leaders = _leaders(known)
    return min(
        leaders,
        key=lambda each: (leaders[each].overestimates, each.agent_nets, each.mixers, -leaders[each].score),
    )


def _why(best: Candidate, known: Outcomes) -> str:
    leaders = _leaders(known)
    if len(_stable(known)) == 1:
        reason = "It is the only stable trial."
    elif all(leaders[best].score > other.score for each, other in leaders.items() if each != best):
        reason = "It has the highest return of the stable trials."
    else:
        reason = (
            "Its return cannot be told from the highest of the stable trials. "
            "Among such, a Q that is not overestimated counts first, then fewer networks."
        )
    warning = " Its Q is still overestimated, so watch it in longer runs." * leaders[best].overestimates
    return f"Chosen: {best}. {reason}{warning}"
