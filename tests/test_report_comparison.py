"""`demar report`: its page, its files and its refusals."""

import csv
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from typer.testing import CliRunner

from demar.cli import app
from demar.report import figures
from demar.report.charts import Chart
from demar.report.comparison import compare
from demar.report.drawing import plot_chart, selection_picture
from demar.report.output import write_folder
from demar_core.errors import DivergedError, RunFolderError, SettingsError
from made_up_runs import Page, rows_of, write_entry, write_run
from small_runs import contents

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

STORED = Path(__file__).with_name("stored_runs")
SCRIPT, FORMULA, MATHS = "<script>a</script>", "=1+1", "_$\\oops{$ 日本"


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A report on awkward names, and the words that its figures drew."""
    root, drawn = tmp_path_factory.mktemp("awkward"), set()
    members = [[{"selection": 0.25}, {"selection": 0.75}]] * 2
    for task in (MATHS, FORMULA):
        for number, label in enumerate((SCRIPT, FORMULA, MATHS)):
            for seed in (0, 1):
                diverges = label == SCRIPT and seed == 1
                rows = rows_of([-8, -seed - number], members=members, **{FORMULA: [1, 2]})
                write_run(
                    root / "runs" / task / f"{number}{SCRIPT}{seed}",
                    rows[: 2 - diverges],
                    task,
                    label,
                    (DivergedError(f"@{SCRIPT}"), 150) if diverges else None,
                    np.arange(8).reshape(2, 2, 2),
                    **{"seed": seed, "steps": 200, "evaluation.every": 100, "learner.hidden": 1 + number},
                )
    png, before, style = figures._png, contents(root / "runs"), matplotlib.rcParams.copy()

    def watched(figure):
        drawn.update(text.get_text() for text in figure.findobj(Text))
        return png(figure)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "_png", watched)
        comparison = compare(root / "runs", out=root / "report")
    assert contents(root / "runs") == before
    assert matplotlib.rcParams.copy() == style
    return comparison, drawn


def test_the_page_is_self_contained_and_names_stay_text(awkward):
    page = Page(awkward[0].page)
    assert "script" not in page.tags
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert sum(address.startswith("data:image/png") for address in page.addresses) == 12 * 3
    for words in (
        "Diverged: 2 of 12 runs.",
        f"{SCRIPT} 2 1 diverged -4 [-8 to 0]",
        f"{FORMULA} 2 -1.5 [-2 to -1]",
        f"{MATHS} 4 0.6875 [0.625 to 0.75]",
        f"@{SCRIPT}",
    ):
        assert words in page.words


def test_names_stay_text_in_the_figures(awkward):
    comparison, drawn = awkward
    assert {SCRIPT, FORMULA, MATHS, f"{MATHS}, seed 0"} <= drawn
    files = {path.name: path for path in (comparison.path / "figures").iterdir()}
    assert set(files) == {"return.png", "return.pdf", "members-1-1.png", "members-_-oops.png", "members.pdf"}
    assert Image.open(files["return.png"]).width == 1260
    assert b"/Count 2" in files["members.pdf"].read_bytes()


def test_names_stay_text_and_numbers_stay_numbers_in_the_csv(awkward):
    folder = awkward[0].path
    for path in folder.glob("*.csv"):
        rows = table(path)
        assert {row["label"] for row in rows} == {SCRIPT, f"'{FORMULA}", MATHS}
        assert not [cell for row in rows for cell in (*row, *row.values()) if cell.startswith(("=", "@"))]
    assert list(table(folder / "scores.csv")[0].values()) == [
        *(f"'{FORMULA}", SCRIPT, "return", "iqm", "200", "-4.0", "-8.0", "0.0"),
        *("2", "2", "1", "0", "0"),
    ]
    assert [row["return"] for row in table(folder / "runs.csv")[:2]] == ["0.0", "-8.0"]
    assert [row["value"] for row in table(folder / "curves.csv")[:2]] == ["-8.0", "-4.0"]
    evaluations = table(folder / "evaluations.csv")
    assert len(evaluations) == 22
    assert [evaluations[0][key] for key in ("step", f"'{FORMULA}", "selection_1")] == ["103", "1.0", "0.75"]


def test_value_estimates_are_compared_and_runs_out_of_range_counted(tmp_path, monkeypatch):
    for seed, q in enumerate([1.0, 99.0]):
        columns = {
            "q_estimate": [1, q],
            "q_true": [2, 3],
            "sensitivity": [0.1, q],
            "q_out_of_range": [0, seed],
        }
        write_run(
            tmp_path / f"runs/{seed}",
            rows_of([0, 0], **columns),
            seed=seed,
            steps=200,
            evaluation={"every": 100},
        )
    charts = {}
    monkeypatch.setattr("demar.report.comparison.figure_files", lambda *_: {})
    monkeypatch.setattr(
        "demar.report.drawing.plot_chart", lambda _, chart, *__: charts.update({chart.title: chart})
    )
    comparison = compare(tmp_path / "runs", out=tmp_path / "out")
    assert charts["Q on new episodes"].curves["demar"].tolist() == [1, 50]
    assert charts["Q on new episodes"].truths["demar"].tolist() == [2, 3]
    assert charts["Sensitivity"].factors == (0.1, 99)
    assert "Q out of range: 1 of 2 runs" in comparison.warnings[0]
    assert "1 with Q out of range" in Page(comparison.page).words
    assert [row["left_range_at"] for row in table(comparison.path / "runs.csv")] == ["", "203"]


def test_the_command_reports_on_trained_runs(tmp_path):
    words = ["report", str(STORED), "--out", str(tmp_path), "--statistic", "median", "--step", "3e2"]
    result = CliRunner().invoke(app, [*words, "--metric", "states_visited"])
    assert "grid/pass max_steps=30 size=10: states_visited (median) at step 300" in result.output
    assert "337" in result.output
    page = Page(tmp_path / "index.html")
    for words in (
        "Median over seeds",
        "Every run finished",
        "Symmetric log scale",
        "Selection probabilities",
    ):
        assert words in page.words


def test_a_sweep_that_has_only_begun(tmp_path):
    comparison = compare(write_entry(tmp_path / "entry", "a", "toy", 0), out=tmp_path / "report")
    assert "No run has an evaluation" in Page(comparison.page).words
    assert comparison.warnings[0].startswith("Unfinished: 1 of 1")


@pytest.mark.parametrize("limits", [(0, 0), (-30, -20), (1e-4, 2e-4), (-5, 3e38), (-1e30, 1e30)])
def test_the_log_axis_shows_any_q(limits):
    axes = Figure().add_subplot()
    plot_chart(axes, Chart("", "", {"a": np.array(limits)}, log_limits=limits), [1, 2], {"a": "red"})
    low, high = axes.get_ylim()
    assert axes.get_yscale() == "symlog"
    assert low < min(limits) <= max(limits) < high
    assert 2 <= sum(low <= tick <= high for tick in axes.get_yticks()) <= 10


def test_selection_is_stacked_from_the_top():
    picture = selection_picture(np.array([10, 40]), np.array([[0.2, 0.8], [0.9, 0.1]]))
    is_first = (picture == picture[0, 0]).all(-1)
    assert is_first[:20].all()
    assert is_first.mean(0)[[0, 60, 65, -1]].tolist() == [0.2, 0.2, 0.9, 0.9]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("checkpoint/manifest.json", '{"format": 99}', "has format 99"),
        ("checkpoint/manifest.json", "{", "damaged"),
        ("checkpoint/coordinator.*", "", "not as it was saved"),
        ("config.yaml", None, "no config.yaml"),
        ("config.yaml", "steps: [", "does not hold a run's settings"),
        ("metrics.jsonl", None, "lost its metrics.jsonl"),
        ("metrics.jsonl", "{\n", "not JSON"),
        ("metrics.jsonl", "[1]\n", "should hold numbers"),
        ("metrics.jsonl", '{"return": 1}\n', "should hold numbers"),
        ("metrics.jsonl", '{"step": 1, "return": "high"}\n', "should hold numbers"),
        ("metrics.jsonl", '{"step": 2}\n{"step": 1}\n', "steps that rise"),
        ("entry.json", "{}", "entry.json is damaged"),
    ],
)
def test_a_damaged_folder_is_named_and_nothing_changes(tmp_path, name, text, message):
    [path] = write_run(tmp_path / "run", rows_of([1]), label="a").glob(name)
    path.unlink() if text is None else path.write_text(text)
    before = contents(tmp_path)
    with pytest.raises(RunFolderError, match=message) as error:
        compare(tmp_path, out=tmp_path / "report")
    assert str(tmp_path / "run") in str(error.value)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "medain"}, "Did you mean 'median'"),
        ({"metric": "sucess"}, "Did you mean 'success'"),
        ({"metric": "success", "lower_is_better": True}, "does not apply"),
        ({"step": 0}, "whole number"),
        ({"step": "many"}, "whole number"),
        ({"out": "page.html"}, "should be a folder"),
    ],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingsError, match=message):
        compare(STORED, **options)
    assert not contents(tmp_path)


def test_paths_without_runs_are_refused(tmp_path):
    for path, message in (
        (tmp_path / "typo", "does not exist"),
        (tmp_path, "holds none"),
        (__file__, "a file"),
    ):
        with pytest.raises(RunFolderError, match=message):
            compare(STORED, path, out=tmp_path / "report")


def test_a_report_replaces_only_what_an_earlier_one_wrote(tmp_path):
    write_folder(tmp_path, {"a.csv": b"1", "figures/stale.png": b"1", "figures/edited.png": b"1"})
    for name in ("notes.txt", "figures/edited.png"):
        (tmp_path / name).write_text("mine")
    write_folder(tmp_path, {"a.csv": b"2"})
    before = contents(tmp_path)
    assert {str(path): data for path, data in before.items() if path.name != ".demar-report"} == {
        "a.csv": b"2",
        "notes.txt": b"mine",
        "figures/edited.png": b"mine",
    }
    for name in ("notes.txt", "figures/edited.png"):
        with pytest.raises(RunFolderError, match=f"would overwrite {name}"):
            write_folder(tmp_path, {"a.csv": b"3", name: b"3"})
    assert contents(tmp_path) == before


def test_a_runs_own_files_survive_a_report_in_its_folder(tmp_path):
    run = write_run(tmp_path / "run", rows_of([1]))
    (run / "report.html").write_text("its own")
    shutil.rmtree(run / "checkpoint")  # as when only the small files are copied from a cluster
    before = contents(run)
    assert compare(run, out=run).scores[0]["value"] == 1
    assert before.items() < contents(run).items()
