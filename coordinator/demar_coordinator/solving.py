"""When a run counts as solved."""

from demar_coordinator.evaluation import Metrics


def has_stayed_solved(history: list[Metrics], steps: int | None) -> bool:
    """Whether greedy play has ever succeeded in every episode of evaluations that span `steps`."""
    if steps is None:
        return False
    since = None
    for row in history:
        since = (since or row["step"]) if row.get("success") == 1 else None
        if since and row["step"] - since >= steps:
            return True
    return False
