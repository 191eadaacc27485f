"""One fault of each kind in one run. `benchmarks/faults.py` deals many more."""

import random
from dataclasses import replace

import pytest

from campaign.cluster import TOKEN
from campaign.faults import KINDS, run_with_faults


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    # The freezes come first, so that their ten seconds overlap. A lag of 7 leaves room for one permit,
    # so the run goes on only if that of the frozen actor expires.
    kinds = sorted(KINDS, key=lambda kind: ("freeze" not in kind, "permit" in kind))
    return run_with_faults(tmp_path_factory.mktemp("faults"), kinds, random.Random(0), max_lag=7)[1]


def test_a_run_keeps_every_invariant_through_each_kind_of_fault(evidence):
    assert evidence.violations() == []


@pytest.mark.parametrize(
    ("field", "damage", "violation"),
    [
        ("trained", lambda tags: [*tags, tags[0]], "no episode is trained twice"),
        ("acknowledged", lambda known: [*known, (3, "other")], "no acknowledged episode is lost"),
        ("trained", lambda tags: tags[::-1], "episodes keep their numbers"),
        ("cursor", lambda cursor: cursor + 4, "the log has no gaps"),
        ("acknowledged", lambda _: [], "the ledger covers the log"),
        ("metrics", lambda rows: rows[:-1], "the run has all its steps"),
        ("history", lambda rows: rows[:-1], "metrics equal the checkpoint's history"),
        ("metrics", lambda rows: [rows[0], *rows], "one row per interval"),
        ("coordinator_counts", lambda counts: (counts[0] + 5, *counts[1:]), "all agree on the counts"),
        ("learner_counts", lambda counts: (*counts[:2], 0.94 * counts[1]), "the ratio is within 5%"),
        ("redis_keys", lambda _: [b"key"], "Redis is left empty"),
        ("written", lambda data: data + b"Traceback", "no traceback"),
        ("written", lambda data: data + TOKEN.encode(), "the token is not written"),
        ("resumed", lambda rows: rows[1:], "it resumes embedded"),
    ],
)
def test_each_check_can_fail(evidence, field, damage, violation):
    assert violation in replace(evidence, **{field: damage(getattr(evidence, field))}).violations()
