"""What a W&B sweep file gives its program: the values, and the command."""

import json
import math
from collections import Counter

import pytest
from sweeps import configs, dry_run, write_sweep

VALUES = """
    program: train.py
    method: grid
    command: [run, MACRO]
    parameters:
      lr: {value: 1e-5}
      amp: {value: yes}
      debug: {value: false}
      note: {value: "a b; {{c}} $(d)"}
      none: {value: null}
      optim: {parameters: {betas: {value: [0.9, 1]}}}
"""
PAIRS = [
    *("amp=True", "debug=False", "lr=1e-05", "none=None", "note=a b; {{c}} $(d)"),
    "optim={'betas': [0.9, 1]}",
]
AS_JSON = (
    '{"amp": true, "debug": false, "lr": 1e-05, "none": null, "note": "a b; {{c}} $(d)", '
    '"optim": {"betas": [0.9, 1]}}'
)


@pytest.mark.parametrize(
    ("macro", "words"),
    [
        ("${args}", ["--" + pair for pair in PAIRS]),
        ("${args_no_hyphens}", PAIRS),
        ("${args_append_hydra}", ["+" + pair for pair in PAIRS]),
        ("${args_override_hydra}", ["++" + pair for pair in PAIRS]),
        ("${args_no_equals}", [word for pair in PAIRS for word in ("--" + pair).split("=")]),
        ("${args_no_boolean_flags}", ["--amp", *("--" + pair for pair in PAIRS[2:])]),
        ("${args_json}", [AS_JSON]),
        ("${program}", ["train.py"]),
        ("${nothing}", []),
        ("a${args}", ["a${args}"]),
        ("${envvar:SET}/${envvar:UNSET}", ["a b/UNSET"]),
    ],
)
def test_each_macro_gives_what_the_agent_gives(project, macro, words):
    project.write("sweep.yaml", VALUES.replace("MACRO", json.dumps(macro)))
    (task,) = dry_run(project, env={"SET": "a b"})
    assert task["argv"] == ["run", *words]


def test_the_files_of_a_run_hold_its_values_with_their_types(project):
    yaml = pytest.importorskip("yaml")
    show = '-c, \'cp "$0" json; cp "$WANDB_SWEEP_PARAM_PATH" yaml\', "${args_json_file}"'
    project.write("sweep.yaml", VALUES.replace("run, MACRO", "sh, " + show))
    project.muster("run", "sweep.yaml")
    assert project.lines("json") == [AS_JSON]
    values = {name: {"value": value} for name, value in json.loads(AS_JSON).items()}
    assert yaml.safe_load((project.path / "yaml").read_text()) == {"wandb_version": 1, **values}


def test_listed_values_of_any_kind_arrive_as_they_were_typed(project):
    values = [1, 2.0, "3", "true", True, None, "", "None", "é\n'\"", [1, "a"], {"k": {}}, "[1, 2]"]
    got = configs(project, parameters={"v": {"values": values}})
    assert json.dumps([config["v"] for config in got]) == json.dumps(values)


def test_names_that_a_campaign_could_not_have_reach_the_program(project):
    names = ["learning-rate", "learning_rate", "lambda", "dir", "a", "a.b", "--x", "2d", "é", "m/n"]
    parameters = {name: {"values": [i, -1]} for i, name in enumerate(names)}
    (got,) = configs(project, parameters=parameters, run_cap=1)
    assert got == {name: i for i, name in enumerate(names)}


def test_a_grid_goes_by_sorted_names_and_its_steps_end_before_max(project):
    parameters = {
        "c": {"values": ["y", "x", "y"]},
        "b": {"distribution": "q_uniform", "min": 0.5, "max": 1, "q": 0.25},
        "a": {"min": 1, "max": 2},
    }
    grid = [{"a": a, "b": b, "c": c} for a in (1, 2) for b in (0.5, 0.75) for c in "yx"]
    assert configs(project, parameters=parameters) == grid
    assert configs(project, parameters=parameters, run_cap=3) == grid[:3]
    assert configs(project, "--samples", 5, parameters=parameters, run_cap=3) == grid[:5]


def draws_of(project, parameter):
    parameters = {"v": parameter, "other": {"min": 0.0, "max": 1.0}}
    return [c["v"] for c in configs(project, method="random", run_cap=1000, parameters=parameters)]


# Each with SciPy's name and arguments for the same law.
LAWS = {
    "uniform": ({"min": -1, "max": 7}, "uniform", -1, 8),
    "log_uniform_values": ({"min": 0.5, "max": 20}, "loguniform", 0.5, 20),
    "inv_log_uniform_values": ({"min": 0.5, "max": 20}, "loguniform", 0.5, 20),
    "log_uniform": ({"min": -1, "max": 3}, "loguniform", math.exp(-1), math.exp(3)),
    "inv_log_uniform": ({"min": -1, "max": 3}, "loguniform", math.exp(-3), math.exp(1)),
    "normal": ({"mu": 5, "sigma": 2}, "norm", 5, 2),
    "log_normal": ({"mu": 1, "sigma": 0.5}, "lognorm", 0.5, 0, math.e),
    "beta": ({"a": 2, "b": 5}, "beta", 2, 5),
}


@pytest.mark.parametrize("name", LAWS)
def test_each_distribution_draws_by_its_law(project, name):
    stats = pytest.importorskip("scipy.stats")
    keys, law, *arguments = LAWS[name]
    law = getattr(stats, law)(*arguments)
    assert stats.kstest(draws_of(project, {"distribution": name, **keys}), law.cdf).pvalue > 0.001
    if name.startswith("inv_"):
        return
    q = 0.25 if name == "beta" else 2
    rounded = draws_of(project, {"distribution": f"q_{name}", "q": q, **keys})
    assert all(value % q == 0 for value in rounded)
    for value, count in Counter(rounded).items():
        share = law.cdf(value + q / 2) - law.cdf(value - q / 2)
        assert stats.binomtest(count, len(rounded), share).pvalue > 0.0001, value


def test_whole_bounds_give_whole_numbers_and_probabilities_count(project):
    assert set(map(repr, draws_of(project, {"min": 1, "max": 3}))) == {"1", "2", "3"}
    counts = Counter(draws_of(project, {"values": list("abc"), "probabilities": [0.9, 0, 0.1]}))
    assert set(counts) == {"a", "c"} and 70 < counts["c"] < 130


def test_bounds_that_are_logarithms_get_a_warning(project):
    lr = {"distribution": "log_uniform", "min": 0.0001, "max": 0.1}
    write_sweep(project, method="random", run_cap=1, parameters={"lr": lr})
    warning = project.muster("run", "sweep.yaml", "--dry-run").stderr
    assert "between 1 and 1.11" in warning and "log_uniform_values" in warning


def test_a_file_as_people_save_it_gives_the_same_runs(project):
    text = "program: t.py\nmethod: grid\nparameters:\n  a:\n    values: [1, b]\n"
    project.write("sweep.yaml", text)
    clean = dry_run(project)
    for saved in [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        ("# My sweep\n---\n\n" + text.replace("\n", "  \n\n")).encode(),
        text.replace("method: grid", "Method: Grid").replace("values", "Values").encode(),
    ]:
        (project.path / "sweep.yaml").write_bytes(saved)
        assert dry_run(project) == clean


SOUND = """\
program: train.py
method: bayes
run_cap: 5
metric: {name: loss}
early_terminate: {type: hyperband, min_iter: 3}
parameters:
  lr: {min: 0.1, max: 0.2}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("program: train.py", "", 2, "add a line such as 'program: train.py'"),
        ("run_cap: 5", "", 2, "'run_cap: 50', or run it with --samples 50"),
        ("run_cap: 5", "run_cap: 0", 3, "1 or more"),
        ("method: bayes", "", 1, "has no 'method'"),
        ("bayes", "bays", 2, "did you mean 'bayes'"),
        ("bayes", "grid", 7, "too many values for a grid"),
        ("metric: {name: loss}", "", 5, "takes a 'metric'"),
        ("metric: {name: loss}", "metrics: [{name: a}, {name: b}]", 4, "one metric"),
        ("name: loss", "goal: minimize", 4, "has no 'name'"),
        ("min_iter: 3", "max_iter: 27", 5, "'s'"),
        ("min: 0.1", "min: 0.3", 7, "less than 'max'"),
        ("min: 0.1", "min: a", 7, "must be a number"),
        ("min: 0.1", "distribution: log_uniform_values, min: -5", 7, "not their exponents"),
        ("min: 0.1", "distribution: loguniform, min: 0.1", 7, "did you mean"),
        ("min: 0.1, max: 0.2", "distribution: normal, sigma: 0", 7, "above zero"),
        ("min: 0.1, max: 0.2", "values: 3", 7, "takes a list"),
        ("min: 0.1, max: 0.2", "values: [1, 2], probabilities: [1, 1]", 7, "add up to 1"),
        ("{min: 0.1, max: 0.2}", "0.1", 7, "value: 3"),
    ],
)
def test_a_mistake_is_shown_with_its_line_before_anything_starts(project, old, new, line, words):
    project.write("train.py", "")
    (project.path / "sweep.yaml").write_text(SOUND.replace(old, new))
    message = project.muster("run", "sweep.yaml", expect=2).stderr
    assert f"sweep.yaml:{line}:" in message and words in message
    assert not (project.path / "runs").exists()
