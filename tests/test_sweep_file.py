"""From a sweep file to its entries. Nothing here trains."""

import codecs
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from demar import DemarError, SettingsError
from demar.resolve import resolve
from demar.sweeps.display import index_ranges
from demar.sweeps.machine import Machine
from demar.sweeps.sweeping import sweep

CLEAN = "tasks: [grid/pass]\nmethods: [qmix, vdn]\nseeds: 2\nsettings:\n  learner.learning_rate: 0.0005\n"
PASS = "tasks: grid/pass\n"
ABLATION = """
tasks:
  mpe/simple_tag:
  short: {task: mpe/simple_spread, env.args.max_cycles: 5, learner.gamma: 0.5}
methods:
  - qmix
  - small: {method: demar, learner: {hidden: 8, gamma: 0.6}}
variants:
  full:
  plain: {learner.regularizer: 0, learner.dueling: true}
seeds: [7]
settings: {steps: 100, learner.gamma: 0.4, learner.hidden: 32}
cases:
  - {when: {task: short, method: small}, settings: {learner.regularizer: 0.25}, seeds: [7, 3]}
  - {when: {method: qmix, variant: [plain]}, skip: true}
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def entries_of(data, **options):
    Path("my.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return [status.entry for status in sweep("my.yaml", list_only=True, **options).statuses]


def test_every_combination_is_an_entry_with_the_settings_that_train_would_use():
    entries = entries_of(
        "tasks: [grid/pass, mpe/simple_tag]\nmethods: [qmix, demar]\nexplorations: [none, count]\n"
        "grid: {learner: {gamma: [0.5, 0.9]}, actor.envs: [2]}\nseeds: 2\n"
    )
    assert [(entry.label, entry.settings) for entry in entries] == [
        (
            f"{method}, {explore}, gamma={gamma}, envs=2",
            resolve(
                task,
                None,
                {"method": method, "explore": explore, "learner.gamma": gamma, "actor.envs": 2, "seed": seed},
            ),
        )
        for seed in (0, 1)
        for task in ("grid/pass", "mpe/simple_tag")
        for method in ("qmix", "demar")
        for explore in ("none", "count")
        for gamma in (0.5, 0.9)
    ]
    assert [entry.index for entry in entries] == list(range(32))
    assert len({entry.path for entry in entries}) == 32
    assert not Path("runs").exists()


def test_names_cases_and_variants_are_laid_over_each_other():
    assert [
        (entry.title, learner.gamma, learner.hidden, learner.regularizer)
        for entry in entries_of(ABLATION)
        for learner in [entry.settings.learner]
    ] == [
        ("mpe/simple_tag, qmix, full, seed 7", 0.4, 32, 0),
        ("mpe/simple_tag, small, full, seed 7", 0.6, 8, 0.002),
        ("mpe/simple_tag, small, plain, seed 7", 0.6, 8, 0),
        ("short, qmix, full, seed 7", 0.5, 32, 0),
        ("short, small, full, seed 7", 0.6, 8, 0.25),
        ("short, small, plain, seed 7", 0.6, 8, 0),
        ("short, small, full, seed 3", 0.6, 8, 0.25),
        ("short, small, plain, seed 3", 0.6, 8, 0),
    ]


def test_overrides_reduce_a_sweep_and_keep_its_folders():
    [entry] = entries_of(ABLATION, tasks="short", methods=["small"], variants="full", seeds=[3], steps=5)
    assert (entry.path, entry.settings.steps) == (entries_of(ABLATION)[6].path, 5)
    on_a_grid = entries_of(PASS + "grid: {learner.gamma: [0.1, 0.2]}", learner={"gamma": 0.3})
    assert [(entry.label, entry.settings.learner.gamma) for entry in on_a_grid] == [("gamma=0.3", 0.3)]


def test_a_folder_changes_with_the_experiment_alone():
    paths = [entry.path for entry in entries_of(CLEAN)]
    longer = entries_of(CLEAN, seeds=3, steps=9, evaluation={"every": 5}, threads=2)
    assert [entry.path for entry in longer[:4]] == paths
    assert not {entry.path for entry in entries_of(CLEAN.replace("0005", "0006"))} & {*paths}


@pytest.mark.parametrize("name", ["../../up", "..", "<script>", "字" * 300])
def test_a_name_stays_text(name):
    [entry] = entries_of(f"tasks: {{'{name}': {{task: grid/pass}}}}\nvariants: ['{name}']")
    entry.path.mkdir(parents=True)
    assert entry.path.resolve().parents[2] == Path("runs/my").resolve()
    assert (entry.task, entry.label) == (name, name)


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.0005", "5e-4  # as in the paper") + "  replay:\nvariants:\ngrid:\ncases:\n# end",
        "tasks:\n  grid/pass:\nmethods:\n- qmix\n- vdn:\nseeds: [0, 1]\n"
        "settings: {learner: {learning_rate: .0005}}",
        "tasks: {grid/pass: &a {<<: {learner.learning_rate: 1}, learner.learning_rate: 5e-4}}\n"
        "settings: {<<: *a}\nmethods: [qmix, vdn]\nseeds: '2'",
    ],
)
def test_files_as_people_save_them(data):
    assert entries_of(data) == entries_of(CLEAN)


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "seeds: 3", "line 6: 'seeds' is given twice"),
        (CLEAN + "\tsteps: 3", "line 6: there is a tab"),
        (PASS + "seeds:\t3", "line 2: there is a tab"),
        (PASS + "seeds:\xa03\nmethods: qmix", "line 2: there is a no-break space"),
        ("tasks: [grid/pass\n\nseeds: 3", "line 3: .* from line 1"),
        pytest.param(LAUGHS, "more than 100,000 values", id="aliases"),
        ("tasks: &loop [*loop]", "nested more than"),
        pytest.param("#" * 2**20 + "\n", "larger than 1 MiB", id="large"),
        ("", "needs tasks"),
        ("task: grid/pass", "Did you mean 'tasks'"),
        (PASS + "steps: 5", "belongs under 'settings'"),
        (PASS + "methods: [qmix, qmix]", "methods: 'qmix' is given twice"),
        (PASS + "methods: [qmx]", "grid/pass, qmx: .*Did you mean 'qmix'"),
        (PASS + "variants: [on]", "need quotes"),
        (PASS + "variants: {a: 3}", "variants: a: Expected settings"),
        (PASS + "variants: {a: {learner.gama: 1}}", "grid/pass, a: Unknown setting 'learner.gama'"),
        (PASS + "grid: {learner.gamma: [1, 2]}", "grid/pass, gamma=2: learner.gamma=2"),
        (PASS + "grid: {learner.gamma: []}", "has no values"),
        (PASS + "grid: {steps: [1, 2]}", "steps=1' and .*steps=2' are the same experiment"),
        (PASS + "seeds: [1, 1]", "seeds: 1 is given twice"),
        (PASS + "seeds: [-1]", "seed=-1"),
        (PASS + "seeds: 0", "a count from 1"),
        (PASS + "seeds: 1e12", "at most 10,000 entries"),
        (PASS + f"grid: {{{', '.join(f'env.args.a{n}: [1, 2]' for n in range(40))}}}", "at most 10,000"),
        (PASS + "settings: {seed: 1}", "'seeds' chooses it"),
        (PASS + "settings: {replay.redis_url: redis}", "run embedded"),
        (CLEAN + "variants: {a: {method: demar}}", "variants: a: method cannot be set here"),
        (CLEAN + "cases: [{when: {method: qmx}, skip: true}]", "case 1: Unknown method 'qmx'"),
        (CLEAN + "cases: [{when: {seed: 1}, skip: true}]", "case 1: Unknown condition 'seed'"),
        (CLEAN + "cases: [{when: {method: qmix}, steps: 5}]", "case 1: Unknown key 'steps'"),
        (CLEAN + "cases: [{skip: true}]", "case 1: It needs a condition"),
        (CLEAN + "cases: [{when: {task: grid/pass}, skip: true}]", "no entries"),
    ],
)
def test_a_faulty_file_is_explained(text, message):
    with pytest.raises(SettingsError, match=f"^my.yaml.*{message}"):
        entries_of(text)


@pytest.mark.parametrize(
    ("last_task", "options", "message"),
    [
        ("grid/pas", {}, "my.yaml: grid/pas, demar: Unknown task"),
        ("grid/room: {env.args.sise: 9}", {}, "grid/room, demar: Unknown setting 'env.args.sise'"),
        ("grid/room: {device: 'cuda:99'}", {}, "grid/room, demar: device=cuda:99"),
        ("grid/room: {replay.capacity: 1e12}", {}, "grid/room, demar: This run needs"),
        ("grid/room", {"index": 2}, "numbered 0 to 1"),
        ("grid/room", {"index": -1}, "numbered 0 to 1"),
        ("grid/room", {"jobs": 0}, "--jobs 0"),
        ("grid/room", {"out": "my.yaml"}, "is a file"),
        ("grid/room", {"tasks": "grid/rom"}, "Did you mean 'grid/room'"),
    ],
)
def test_nothing_starts_unless_every_entry_can(last_task, options, message):
    Path("my.yaml").write_text(f"tasks:\n- grid/pass\n- {last_task}\nsettings: {{steps: 1}}")
    with pytest.raises(DemarError, match=message):
        sweep("my.yaml", progress=False, **options)
    assert list(Path().iterdir()) == [Path("my.yaml")]


def test_the_example_is_a_sweep():
    shutil.copy(Path(__file__).parents[1] / "examples" / "sweep.yaml", ".")
    assert len(sweep("sweep.yaml", list_only=True).statuses) == 12


def admitted(machine, **settings):
    """The devices of as many entries as run at once."""
    busy, entries = [], entries_of(PASS + "seeds: 9", **settings)
    needs = {entries[0].path.parent: 10}
    machine = replace(machine, needs=needs, gpu_needs=needs)
    for entry in entries:
        if machine.has_room(entry, busy):
            busy.append((entry, machine.device_for(entry, busy)))
    return [device for _, device in busy]


def test_entries_share_the_cores_memory_and_gpus():
    machine = Machine(cores=5, memory=100, gpu_memory=[5, 5, 5])
    assert admitted(machine) == ["cpu"] * 5
    assert admitted(machine, threads=2) == ["cpu"] * 2
    assert admitted(machine, threads=8) == ["cpu"]
    assert admitted(replace(machine, memory=39)) == ["cpu"] * 3
    assert admitted(machine, device="cuda") == ["cuda:0", "cuda:1", "cuda:2"]
    assert admitted(machine, device="cuda:1") == ["cuda:1"]
    roomy = replace(machine, gpu_memory=[25, 35])
    assert admitted(roomy, device="cuda") == ["cuda:0", "cuda:1", "cuda:0", "cuda:1"]
    assert admitted(roomy, device="cuda:1") == ["cuda:1"] * 3
    assert admitted(replace(machine, gpu_memory=[1000]), device="cuda") == ["cuda:0"] * 5


def test_indices_are_given_as_slurm_takes_them():
    assert index_ranges([0, 1, 2, 3, 7, 9, 10]) == "0-3,7,9-10"
