"""`demar tune` from end to end: once with real processes, and otherwise with made-up runs."""

import pytest
from typer.testing import CliRunner

import demar
from demar.cli import app
from demar.report.grouping import group
from demar.report.runs import read_runs
from demar.resolve import resolve
from demar.sweeps.display import SweepDisplay
from demar.sweeps.entries import expand
from demar.sweeps.file import SweepFile
from demar.sweeps.machine import Machine
from demar.sweeps.pool import Pool
from demar.sweeps.records import State, Status
from demar.tuning.request import read_request
from demar.tuning.search import Candidate
from demar_core.yaml_text import dump_yaml
from made_up_runs import rows_of, write_run
from small_runs import TOYS, contents, settings_of

TASK = "mpe/simple_tag"


def test_a_real_search_ends_in_settings_for_training_and_resumes(tmp_path):
    task, config, out = f"{TOYS}:Steady", tmp_path / "given.yaml", tmp_path / "out"
    config.write_text(dump_yaml(settings_of(task) | {"method": "qmix", "learner.mixers": 7}))
    words = ["tune", task, "--config", str(config), "--out", str(out), "--jobs", "1", "steps=60", "seeds=1"]
    first = CliRunner().invoke(app, [*words, "learner.gamma=0.9"], catch_exceptions=False)
    assert first.exit_code == 0 and "Chosen: regularizer 0" in first.stdout

    tuned = resolve(task, out / "settings.yaml", {})
    assert (tuned.method, tuned.seed, tuned.learner.gamma, tuned.learner.hidden) == ("demar", 0, 0.9, 16)
    [trials] = group(read_runs([out]))
    assert list(trials.variants) == ["regularizer 0", "regularizer 0, mixers 3/2"]
    assert {(run.seed, run.status) for run in trials.runs} == {(100, "finished")}
    assert tuned.model_copy(update={"seed": 100}) in [run.settings for run in trials.runs]

    before = contents(out)
    again = demar.tune(
        task, config=config, out=out, steps=60, seeds=1, learner={"gamma": 0.9}, progress=False
    )
    assert contents(out) == before and again.summary in first.stdout


@pytest.fixture
def play(monkeypatch):
    """Runs become folders with the Q that `play.estimates(settings)` gives; it may raise. They are listed."""

    class Pretend:
        estimates, started = None, []

        def __init__(self, machine, jobs, display, is_needed):
            self.is_needed = is_needed

        def run(self, entries):
            return [self.train(entry) for entry in entries if self.is_needed(entry)]

        def train(self, entry):
            self.started.append((entry.label, entry.settings.seed))
            try:
                estimates, state, failure = Pretend.estimates(entry.settings), State.FINISHED, None
            except demar.DemarError as error:
                estimates, failure = [], (error, 50)
                state = State.DIVERGED if isinstance(error, demar.DivergedError) else State.FAILED
            same = {"updates": 1, "loss": 1.0, "q_low": 0, "q_high": 10}
            rows = rows_of(
                [0] * len(estimates), q_estimate=estimates, q_out_of_range=[value > 10 for value in estimates]
            )
            write_run(entry.path, [row | same for row in rows], failure=failure, **entry.settings.plain())
            return Status(entry, state, reason=str(failure))

    monkeypatch.setattr("demar.tuning.trials.Pool", Pretend)
    monkeypatch.setattr("demar.sweeps.preflight.prepare", lambda entries: None)
    return Pretend


def test_an_unstable_seed_settles_its_trial_and_later_seeds_are_spared(play, tmp_path):
    def estimates(settings):
        if not settings.learner.regularizer:
            return [1, 20, 30, 40]  # given up before its end
        if settings.learner.regularizer < 0.05 and settings.seed == 101:
            raise demar.DivergedError("Not finite.")
        return [1] * 6

    play.estimates = estimates
    result = demar.tune(TASK, out=tmp_path, steps=600, seeds=3, progress=False)
    assert play.started[:4] == [
        ("regularizer 0", 100),
        *(("regularizer 0.01", 100), ("regularizer 0.01", 101)),
        ("regularizer 0.05", 100),
    ]
    assert result.choice == Candidate(0.05)
    learner = resolve(TASK, result.config, {}).learner
    assert (learner.regularizer, learner.mixers, learner.mixer_subset) == (0.05, 1, 1)
    for words in ("rose above its range at step 203", "stopped being finite at step 50"):
        assert words in result.summary and words in result.config.read_text()


def test_without_a_stable_trial_no_settings_are_left(play, tmp_path):
    play.estimates = lambda settings: [1] if settings.learner.gamma < 0.99 else [20]
    words = ["tune", TASK, "--out", str(tmp_path), "steps=100"]
    assert CliRunner().invoke(app, [*words, "learner.gamma=0.5"]).exit_code == 0
    assert (tmp_path / "settings.yaml").exists()
    result = CliRunner().invoke(app, words)
    assert result.exit_code == 3 and "No trial kept Q" in result.stdout and "target_period" in result.stdout
    assert not (tmp_path / "settings.yaml").exists()


def test_a_crash_is_not_taken_for_instability(play, tmp_path):
    def estimates(settings):
        raise demar.TaskError("No licence.")

    play.estimates = estimates
    with pytest.raises(demar.DemarError, match=r"No licence.*log\.txt"):
        demar.tune(TASK, out=tmp_path, progress=False)
    assert {label for label, _ in play.started} == {"regularizer 0"}


def test_an_edited_settings_file_is_kept(play, tmp_path):
    play.estimates = lambda settings: [1]
    config = demar.tune(TASK, out=tmp_path, steps=100, progress=False).config
    config.write_text(config.read_text().replace("steps: 100", "steps: 5e6"))
    before = contents(tmp_path)
    with pytest.raises(demar.RunFolderError, match=r"settings\.yaml has been edited"):
        demar.tune(TASK, out=tmp_path, steps=200, progress=False)
    assert contents(tmp_path) == before


def test_the_pool_stops_an_entry_that_is_no_longer_needed_and_skips_the_next(tmp_path):
    settings = settings_of(f"{TOYS}:Steady") | {"task": f"{TOYS}:Steady", "steps": 10**9}
    first, second = expand(SweepFile({"task": {"toy": {}}}, {}, [0, 1], settings, [], {}), tmp_path)
    pool = Pool(Machine(), 1, SweepDisplay(False), lambda _: not (first.path / "metrics.jsonl").exists())
    assert [status.state for status in pool.run([first, second])] == [State.STOPPED, State.WAITING]
    assert not second.path.exists()


def test_tuning_seeds_avoid_that_of_training(tmp_path):
    assert read_request(TASK, None, {}).seeds == [100, 101]
    (config := tmp_path / "given.yaml").write_text("seed: 101")
    assert read_request(TASK, config, {"seeds": 3}).seeds == [100, 102, 103]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"{TASK} learner.regularizer=0.1", "the search chooses it"),
        (f"{TASK} method=sm2", "not those of sm2"),
        (f"{TASK} learner.mixer=vdn", "no weights to copy"),
        (f"{TASK} seed=1", "seeds=3"),
        (f"{TASK} seeds=[1,0]", "seed of training"),
        (f"{TASK} seeds=0", "a count from 1"),
        (f"{TASK} learner.gama=1", "learner.gamma"),
        (f"{TASK} --jobs 0", "--jobs 0"),
        ("mpe/simple_tog", "Did you mean"),
    ],
)
def test_bad_input_is_refused_before_a_folder_is_made(words, message, tmp_path):
    result = CliRunner().invoke(app, ["tune", *words.split(), "--out", str(tmp_path / "out")])
    assert result.exit_code == 1 and message in result.output
    assert not (tmp_path / "out").exists()
