"""Settings as people type and save them."""

import codecs

import pytest

from demar import SettingsError
from demar.resolve import resolve
from demar_core.yaml_text import dump_yaml, read_value

TASK = "mpe/simple_tag"
CLEAN = "steps: 2000\nlearner:\n  learning_rate: 0.0005\n"


def from_file(tmp_path, data, **explicit):
    (tmp_path / "settings.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return resolve(TASK, tmp_path / "settings.yaml", explicit)


@pytest.mark.parametrize(
    "text", ["1e6", "1E6", "1.0e6", "1e+6", "1_000_000", "1000000", "1000000.0", "01000000"]
)
def test_a_million_can_be_spelt_many_ways(tmp_path, text):
    assert from_file(tmp_path, f"steps: {text}").steps == 1_000_000
    assert resolve(TASK, None, {"steps": read_value("steps", text)}).steps == 1_000_000


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n# mine\nsteps: 2e3  # short\nlearner.learning_rate: 5e-4\nreplay:\nenv:\n  args:\n",
        '{"steps": 2000, "learner": {"learning_rate": 5e-4}}',
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    assert from_file(tmp_path, data) == from_file(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps: 1\nsteps: 2\n", "line 2: 'steps' is given twice"),
        ("learner:\n\tgamma: 0.5\n", "line 2"),
        ("learner.gamma: 0.5\nlearner:\n  gamma: 0.6\n", "learner.gamma is given twice"),
        ("- steps\n", "key: value"),
        ("task: grid/pass\n", "for the task grid/pass"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        from_file(tmp_path, text)


def test_each_layer_overrides_the_one_before(tmp_path):
    preset = resolve(TASK, None, {}).learner
    assert (preset.mixers, preset.mixer_subset, preset.regularizer, preset.target_period) == (
        3,
        3,
        0.002,
        800,
    )
    text = "method: qmix\nlearner: {mixers: 5, gamma: 0.5}"
    learner = from_file(tmp_path, text, learner={"gamma": 0.7}).learner
    assert (learner.target_period, learner.regularizer, learner.mixers, learner.gamma) == (800, 0, 5, 0.7)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("learner.gama", 0.9, "Did you mean 'learner.gamma'"),
        ("lerner.gamma", 0.9, "Did you mean 'learner.gamma'"),
        ("gamma", 0.9, "Did you mean 'learner.gamma'"),
        ("step", 5, "Did you mean 'steps'"),
        ("method", "qmx", "Did you mean 'qmix'"),
        ("learner", 3, "is a group of settings"),
        ("steps", 1.5, "steps=1.5"),
        ("steps", True, "should be a number"),
        ("steps", 0, "greater than or equal to 1"),
        ("learner.gamma", float("nan"), "finite"),
        ("learner.mixer_subset", 4, "mixer_subset=4 is larger than its ensemble, learner.mixers=3"),
        ("learner.agent_subset", 2, "agent_subset=2 is larger than its ensemble"),
        ("replay.warmup", 6000, "above replay.capacity=5000"),
        ("learner.mixer", "vdn", "use --method vdn"),
        ("learner.mixer", "none", "use --method iql"),
        ("learner.target_rule", "sub_avg", "Did you mean 'sub-avg'"),
        ("env.noise", "gauss", "Did you mean 'gaussian'"),
        ("env.noise_scale", 0.1, "env.noise_scale has no effect unless env.noise is"),
        ("env.noise_form", "redrawn", "env.noise_form has no effect unless env.noise is"),
        ("env.args.rng", object(), "env.args.*only numbers, text"),
    ],
)
def test_a_wrong_setting_is_explained(key, value, message):
    with pytest.raises(SettingsError, match=message):
        resolve(TASK, None, {key: value})


@pytest.mark.parametrize(
    ("method", "learner", "message"),
    [
        ("iql", {"target_rule": "softmax"}, "target_rule=softmax needs the team's value"),
        ("iql", {"loss_term": "mine:term"}, "loss_term=mine:term needs the team's value"),
        ("sub-avg", {"mixer": "vdn"}, "learner.mixer=vdn has none"),
        ("qmix", {"wcu_weight": 0.75}, "needs learner.mixers of 2 or more"),
    ],
)
def test_parts_that_do_not_go_together_are_refused(method, learner, message):
    with pytest.raises(SettingsError, match=message):
        resolve(TASK, None, {"method": method, "learner": learner})


@pytest.mark.parametrize(
    ("task", "method", "wanted"),
    [
        ("mpe/simple_adversary", "iql", {"mixer": "none", "agent_nets": 1}),
        ("mpe/simple_adversary", "td3", {"mixers": 2, "mixer_subset": 2, "agent_nets": 1, "wcu_weight": 1}),
        ("battle/3s5z", "wcu", {"mixers": 2, "mixer_subset": 2, "wcu_weight": 0.75}),
        ("mpe/simple_world", "s-qmix", {"target_rule": "softmax", "softmax_beta": 0.5, "mixers": 1}),
        ("smac:2s3z", "s-qmix", {"softmax_beta": 5}),
        ("smac:3s5z", "sm2", {"target_rule": "mellowmax", "mellowmax_alpha": 10, "mellowmax_omega": 5}),
        ("battle/5m_vs_6m", "sub-avg", {"target_rule": "sub-avg", "past_mixers": 10, "double_q": False}),
        ("battle/2s3z", "sub-avg", {"past_mixers": 3}),
    ],
)
def test_baselines_bring_the_papers_settings_for_their_task(task, method, wanted):
    learner = resolve(task, None, {"method": method}).learner
    assert {name: getattr(learner, name) for name in wanted} == wanted and learner.regularizer == 0


@pytest.mark.parametrize("value", ["1e6", "1_0", "no", "", "007", "a: b", 1e-5, 1e20, 3.0, None, [1, "2"]])
def test_a_stored_value_reads_back_unchanged(value):
    restored = read_value("key", dump_yaml({"key": value}))["key"]
    assert (restored, type(restored)) == (value, type(value))


def test_a_conflict_is_stated_without_the_rest_of_its_group():
    with pytest.raises(SettingsError) as refusal:
        resolve("grid/pass", None, {"learner.mixers": 2, "learner.mixer_subset": 9})
    assert str(refusal.value) == "learner.mixer_subset=9 is larger than its ensemble, learner.mixers=2."
