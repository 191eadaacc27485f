"""The command as users meet it."""

import sys

import pytest

import demar
from demar.cli import main
from small_runs import run, settings_of, train_command


def test_training_shows_progress_and_ends_with_the_result_and_the_report(tmp_path):
    out = tmp_path / "[bold]my run:smile:"
    result = run(train_command("grid/pass", out))
    assert result.returncode == 0
    assert f"4 teams on grid/pass, method demar, explore population, in {out}\n" in result.stderr
    assert result.stderr.count("success") == 4
    finished, report = result.stdout.splitlines()
    assert finished.startswith("Finished at step 1,6")
    assert report == f"Report: {out / 'report.html'}"


def test_a_value_that_leaves_its_range_is_told_before_any_evaluation(tmp_path, capsys):
    task, reckless = "mpe/simple_adversary", {"learner.learning_rate": 0.1, "learner.target_period": 1}
    settings = settings_of(task, method="qmix", evaluation={"every": 10**6}, **reckless)
    [row] = demar.train(task, out=tmp_path, **settings).metrics
    said = capsys.readouterr().err
    assert said.index("Warning: Q_tot is") < said.index("step 1,600")
    assert row["q_out_of_range"] == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("grid/pas", "Did you mean 'grid/pass'"),
        ("grid/pass --method qmx", "Did you mean 'qmix'"),
        ("grid/pass --explore populaton", "Did you mean 'population'"),
        ("grid/pass env.args.sise=10", "Did you mean 'env.args.size'"),
        ("grid/pass steps = 5", "Expected KEY=VALUE"),
        ("grid/pass steps=5 steps=6", "steps is given twice"),
        ("grid/pass steps=[", "not valid YAML"),
        ("grid/pass --config absent.yaml", "Cannot read absent.yaml"),
        ("grid/pass device=gpu", "should be cpu, cuda or cuda:N"),
        ("grid/pass device=cuda:99", "device=cuda:99"),
        ("grid/pass replay.capacity=1e12", "GB of that is for replay"),
        ("mpe/simple_tag --explore count", "needs states that repeat"),
        ("pettingzoo:mpe2.simple_spread_v4 env.args.continuous_actions=true", "needs gymnasium's Discrete"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["demar", "train", *words.split()])
    with pytest.raises(SystemExit, match=f"^Error: .*{message}"):
        main()
    assert not list(tmp_path.iterdir())


def test_a_settings_error_does_not_wait_for_numpy_or_pytorch():
    script = "import sys, demar.cli\ntry: demar.cli.main()\nfinally: print('numpy' in sys.modules)"
    result = run([sys.executable, "-c", script, "train", "grid/pass", "step=5"])
    assert (result.returncode, result.stdout) == (1, "False\n")
    assert result.stderr == "Error: Unknown setting 'step'. Did you mean 'steps'?\n"
