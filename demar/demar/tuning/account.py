"""A search in words: what it tried, why, and what came of it."""

from demar.report.formats import figure
from demar.sweeps.display import aligned
from demar.tuning.outcomes import Outcome, Unstable
from demar.tuning.request import Request
from demar.tuning.search import Outcomes, Search

_OTHER_REMEDIES = (
    "Try a longer learner.target_period, a lower learner.learning_rate or learner.gamma, or "
    "env.normalize_rewards=true. If running out of time ends the task, set env.timeout_is_terminal=true."
)


def account(request: Request, search: Search, outcomes: Outcomes) -> str:
    rows = [
        (str(candidate), outcome_words(outcomes[candidate]))
        for each in search.rounds
        for candidate in each.candidates
    ]
    table = iter(aligned(rows).splitlines())
    lines = [f"Trials of {request.usual.steps:,} steps, on seeds {request.seeds}:"]
    for number, each in enumerate(search.rounds, 1):
        lines += [f"{number}. {each.reason}", *(f"     {next(table)}" for _ in each.candidates)]
    last = "The trials say nothing of longer runs." if search.choice else _OTHER_REMEDIES
    return "\n".join([*lines, f"{search.conclusion}", last])


def outcome_words(outcome: Outcome) -> str:
    if isinstance(outcome, Unstable):
        muted = ", and the mixer was muted" * outcome.is_muted
        return f"unstable: Q {outcome.ending} at step {outcome.step:,}{muted}"
    words = f"stable: return {figure(outcome.score)} +- {outcome.error:.2g}"
    if outcome.q_true is not None:
        words += f", Q {figure(outcome.q_estimate)} for a true {figure(outcome.q_true)}"
    return words + " (overestimated)" * outcome.overestimates
