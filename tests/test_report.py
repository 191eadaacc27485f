"""The report, from folders in every state that a run can leave."""

import subprocess
import sys
from base64 import b64decode
from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import demar
from demar.report import write_report
from demar.report.charts import member_charts, run_charts, value_charts
from demar.report.drawing import draw_chart, draw_heat, palette, plot_chart
from demar_coordinator.run_folder import RunFolder
from demar_core.settings import Settings
from made_up_runs import Page
from small_runs import TOYS, contents, train_small

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def row(step, **figures):
    usual = {"seconds": 1.0, "return": 0.5, "train_return": 0.25, "loss": None, "q_tot": None}
    return {"step": step} | usual | figures


def report_on(path, rows, task="toy", args=None):
    folder = RunFolder(path)
    folder.describe(Settings(task=task, steps=1000, env={"args": args or {}}))
    folder.checkpoint.save({"coordinator": {"heat": None}}, {})
    folder.write_metrics(rows)
    write_report(folder)
    return Page(folder.report)


def test_a_population_on_a_grid_gets_every_picture_in_one_file(tmp_path):
    style = matplotlib.rcParams.copy()
    settings = {"env.args": {"size": 10, "max_steps": 20}, "population.size": 2, "learner.gamma": 0.875}
    result = demar.train("grid/pass", out=tmp_path, steps=300, threads=1, progress=False, **settings)
    page = Page(result.report)
    assert page.images == [
        *("Return", "Success", "Loss", "States visited"),
        *("Mixture entropy", "Estimated Q", "Estimated against true Q", "Agents' Q", "Sensitivity"),
        *("Success by member", "Return by member", "Selection", "Visits of member 0", "Visits of member 1"),
    ]
    assert all(address.startswith("data:") for address in page.addresses)
    assert "script" not in page.tags
    for words in ("reached its 300 steps", "learner.gamma0.875", f"numpy{np.__version__}"):
        assert words in page.text
    assert matplotlib.rcParams.copy() == style


def test_a_run_without_evaluations(tmp_path):
    page = report_on(tmp_path, [])
    assert "Unfinished: no evaluation" in page.text
    assert not page.images


def test_a_run_stopped_before_its_first_update(tmp_path):
    page = report_on(tmp_path, [row(200)])
    assert "Unfinished: last evaluated at step 200 of 1,000" in page.text
    assert page.images == ["Return"]


@pytest.mark.parametrize(("error", "words"), [(demar.DivergedError, "Diverged"), (demar.TaskError, "Failed")])
def test_a_run_that_ended_badly_says_why(tmp_path, error, words):
    report_on(tmp_path, [])
    folder = RunFolder(tmp_path)
    folder.record_failure(error("<b>Why.</b>"), 300)
    write_report(folder)
    assert f"{words} at step 300 of 1,000: <b>Why.</b>" in Page(folder.report).words


def test_a_diverged_run(tmp_path):
    values = [None, -3.0, 0.0, 1e4, 3e38, np.inf, np.nan]
    page = report_on(tmp_path, [row(step, q_tot=value) for step, value in enumerate(values, 1)])
    assert page.images == ["Return", "Estimated Q"]
    assert page.text.count("Symmetric log scale") == 1


@pytest.mark.parametrize(
    ("name", "values", "is_logarithmic"),
    [
        ("q_tot", [1e-6, -5.0, 20.0], False),
        ("q_tot", [5e3, 9e3], False),
        ("q_tot", [-0.5, -1e4], True),
        ("loss", [0.0, 0.0], False),
        ("loss", [0.5, 1e-4], True),
    ],
)
def test_the_axis_is_logarithmic_only_across_orders_of_magnitude(name, values, is_logarithmic):
    rows = [{name: value} for value in values]
    [chart] = run_charts(rows) + value_charts(rows)
    assert draw_chart(chart, list(range(1, len(values) + 1))).is_logarithmic == is_logarithmic


def value_rows(*estimates):
    """The rewards allow -10 to 20."""
    return [
        row(100 * number, q_tot=q, q_estimate=q, q_low=-10, q_high=20, q_out_of_range=int(not -10 <= q <= 20))
        for number, q in enumerate(estimates, 1)
    ]


@pytest.mark.parametrize(
    ("estimates", "words"),
    [
        (
            (1, 50, 5000),
            ["by step 200. On the newest episodes it is 5,000", "between -10 and 20", "demar tune"],
        ),
        ((1, 1, -70), ["by step 300. On the newest episodes it is -70", "Lower learner.mixer_subset"]),
        ((50, 30, 1, 1), ["by step 100. It has been back in it since step 300"]),
        ((1, 2), []),
    ],
)
def test_a_q_out_of_range_is_named_with_its_remedy(estimates, words, tmp_path, monkeypatch):
    monkeypatch.setattr("demar.report.page.value_charts", lambda rows: [])
    page = report_on(tmp_path, value_rows(*estimates))
    assert ("Q left the range" in page.words) == bool(words)
    assert all(part in page.words for part in words)


def test_value_charts_show_the_range_and_factors_on_a_log_scale():
    more = {"q_true": 3, "q_agent": 0.5, "regularizer": 0.0, "mixer_subset": 2}
    rows = [each | more | {"sensitivity": each["q_tot"] / 10} for each in value_rows(1, 2)]
    q_tot, gap, _, sensitivity, regularizer, _ = value_charts(rows)
    np.testing.assert_equal(gap.curves, {"estimated": [1, 2], "true": [3, 3]})
    np.testing.assert_equal(q_tot.allowed, [[-10, -10], [20, 20]])
    axes = Figure().subplots(3)
    for chart, own in zip((q_tot, sensitivity, regularizer), axes, strict=True):
        plot_chart(own, chart, [100, 200], palette(chart.curves))
    assert [own.get_yscale() for own in axes] == ["linear", "log", "linear"]
    assert axes[0].collections and axes[0].get_ylim() == pytest.approx((1, 2), abs=0.1)


def test_curves_follow_their_columns_and_members():
    rows = [
        row(1, members=[{"return": 1}, {"return": 2}]),
        row(2, members=[{"return": 3, "success": 1}, {"return": 4, "success": 0}]),
    ]
    np.testing.assert_equal(run_charts(rows)[0].curves, {"greedy": [0.5, 0.5], "training": [0.25, 0.25]})
    success, returns = member_charts(rows)
    np.testing.assert_equal(success.curves, {"member 0": [np.nan, 1], "member 1": [np.nan, 0]})
    np.testing.assert_equal(returns.curves, {"member 0": [1, 3], "member 1": [2, 4]})


def test_heat_maps_share_a_log_scale_with_y_downwards():
    heat = np.zeros((3, 2, 2), np.int64)
    heat[0, 0, 1], heat[1, 1, 0] = 10_000, 100
    maps = draw_heat(heat)
    first, second, empty = (imread(BytesIO(b64decode(image.partition(",")[2]))) for image in maps.images)
    viridis = matplotlib.colormaps["viridis"]
    np.testing.assert_allclose([first[0, 1], second[1, 0]], viridis([1.0, 0.5]), atol=0.02)
    assert (empty == first[1, 0]).all()
    assert maps.most == 10_000


def test_users_text_stays_text(tmp_path):
    task, key, value, info = (f"<{tag}>$\\oops{{$ &amp; {{{{ é }}}}" for tag in ("b", "u", "script", "em"))
    page = report_on(tmp_path, [row(1000, **{info: 1.0, "items": 2.0, "get": 3.0})], task, {key: value})
    assert not page.tags & {"b", "u", "script", "em"}
    for text in (task, key, value, info):
        assert text in page.text


def test_metrics_are_read_up_to_a_half_written_row(tmp_path):
    folder = RunFolder(tmp_path)
    assert folder.read_metrics() == []
    folder.metrics.write_text('{"step": 1}\n{"ste')
    assert folder.read_metrics() == [{"step": 1}]
    folder.metrics.write_text('{"ste\n{"step": 1}\n')
    with pytest.raises(demar.RunFolderError, match="damaged"):
        folder.read_metrics()


def test_matplotlib_loads_late_and_without_pyplot():
    code = (
        "import sys, demar.report; assert 'matplotlib' not in sys.modules; "
        "import demar.report.page; assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_damaged_notes_in_a_finished_run_are_named(tmp_path):
    train_small(f"{TOYS}:Steady", tmp_path, steps=1)
    (tmp_path / "versions.json").write_text('{"demar": "0')
    run = train_small(f"{TOYS}:Steady", tmp_path, steps=1)
    assert "<dt>versions.json</dt><dd>is damaged</dd>" in run.report.read_text()

    (tmp_path / "failure.json").write_text("{")
    before = contents(tmp_path)
    with pytest.raises(demar.RunFolderError, match=r"failure\.json is damaged"):
        train_small(f"{TOYS}:Steady", tmp_path, steps=1)
    assert contents(tmp_path) == before
