"""Deals seeded faults to clusters of real processes, and checks what each run leaves behind.

The seed fixes the faults' kinds, order and episodes. The processes' timing differs from run to run.
"""

import argparse
import random
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from campaign.faults import KINDS, Landing, run_with_faults

FAULTS_PER_RUN = 20
LAGS = (32, 7, 64, 16)
"""Rounds have 4 episodes, so at 7 one lost permit stops all actors until it expires."""


def run_once(kinds: list[str], rng: random.Random, max_lag: int) -> tuple[list[Landing], bool]:
    """Prints a line about the run. The folder of one that fails is kept."""
    folder = Path(tempfile.mkdtemp(prefix="demar-faults-"))
    try:
        landings, evidence = run_with_faults(folder, kinds, rng, max_lag)
    except (AssertionError, TimeoutError) as error:
        print(f"FAILED, see {folder}: {error}", flush=True)
        return [], False
    violations = evidence.violations()
    print(
        f"{len(kinds)} faults, max_lag {max_lag}: {len(evidence.acknowledged):,} episodes acknowledged, "
        f"{len(evidence.trained):,} trained, {evidence.ratio:.3f} updates each: "
        + (f"FAILED, see {folder}: {'; '.join(violations)}" if violations else "all invariants hold"),
        flush=True,
    )
    if not violations:
        shutil.rmtree(folder)
    return landings, not violations


def print_table(landings: list[Landing]) -> None:
    print("\n| Fault | Landed | During a save | Just after another |\n|---|---|---|---|")
    for kind in (*KINDS, "all"):
        some = [landing for landing in landings if kind in (landing.kind, "all")]
        in_save, in_recovery = sum(one.in_save for one in some), sum(one.in_recovery for one in some)
        print(f"| {kind} | {len(some)} | {in_save} | {in_recovery} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.faults < 1:
        parser.error("--faults should be at least 1")
    rng = random.Random(arguments.seed)
    kinds = list(islice(cycle(KINDS), arguments.faults))
    rng.shuffle(kinds)
    runs = [
        run_once(kinds[start : start + FAULTS_PER_RUN], random.Random(rng.random()), max_lag)
        for start, max_lag in zip(range(0, len(kinds), FAULTS_PER_RUN), cycle(LAGS))
    ]
    print_table([landing for landings, _ in runs for landing in landings])
    passed = sum(held for _, held in runs)
    print(
        f"\n{'PASS' if passed == len(runs) else 'FAIL'}: {passed} of {len(runs)} runs kept every invariant."
    )
    sys.exit(passed < len(runs))


if __name__ == "__main__":
    main()
