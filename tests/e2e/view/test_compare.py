"""`muster compare`, and its gate."""

import json
import math
import os
import random

import pytest


def measured(project, name, table, metric="time", extra=""):
    """A run that printed these values, which are listed by setting. None makes a task fail."""
    lines = [
        f"{size},{seed},{value}" for size, all in table.items() for seed, value in enumerate(all)
    ]
    project.write(f"{name}.txt", "\n".join(lines) + "\n")
    project.write(
        f"{name}.yaml",
        f"params: {{size: {list(table)}, seed: {{range: [0, 99]}}{extra}}}\n"
        f"where: seed < {len(next(iter(table.values())))}\n"
        f"run: grep ^{{{{size}}}},{{{{seed}}}}, {name}.txt | grep -v None\n"
        f"metrics: {{{metric}: '[^,]+$'}}\n",
    )
    project.muster("run", f"{name}.yaml", expect=None)


def compare(project, *arguments, expect=0):
    return json.loads(
        project.muster("compare", "a", "b", "--json", *arguments, expect=expect).stdout
    )


def gate(project, *arguments):
    return project.muster("compare", "a", "b", "--fail-if-worse", "5%", *arguments, expect=None)


def test_intervals_and_p_values_are_scipys(project):
    stats = pytest.importorskip("scipy.stats")
    a = {1: [10, 10.4, 9.7], 2: [5.1, 5.3, 4.6], 3: [7, 7.001, 7.002]}
    b = {1: [11.5, 12.9, 11.1, 12.2, 12], 2: [5, 5.2, 5.1, 5.05, 5.3], 3: [3, 9, 20, 1, 8]}
    measured(project, "a", a)
    measured(project, "b", b)
    *changes, overall = compare(project)["changes"]

    p_values = []
    for size, change in zip(a, changes):
        before, after = stats.sem(a[size]) ** 2, stats.sem(b[size]) ** 2
        freedom = (before + after) ** 2 / (before**2 / 2 + after**2 / 4)
        base = stats.tmean(a[size])
        middle = stats.tmean(b[size]) - base
        low, high = stats.t.interval(0.95, freedom, middle, math.sqrt(before + after))
        found = [change[key] * base for key in ["change", "low", "high"]]
        assert found == pytest.approx([middle, low, high], rel=1e-6)
        p_values.append(stats.ttest_ind(a[size], b[size], equal_var=False).pvalue)
    assert changes[0]["p"] == pytest.approx(4 * min(p_values), rel=1e-6)
    assert [change["verdict"] for change in changes] == ["worse", "same", "same"]
    ratios = [stats.tmean(b[size]) / stats.tmean(a[size]) for size in a]
    assert overall["params"] is None
    assert overall["change"] == pytest.approx(stats.gmean(ratios) - 1)


@pytest.mark.parametrize(
    ("metric", "after", "status"),
    [
        ("time", [120, 121, 119], 1),
        ("time", [103, 103.1, 102.9], 0),
        ("time", [80, 81, 79], 0),
        ("time", [90, 150, 105], 0),
        ("time", [130], 1),
        ("throughput", [80, 81, 79], 1),
        ("throughput", [120, 121, 119], 0),
        ("time", [100, None, 100], 1),
        ("time", [100, "nan", 100], 1),
        ("time", ["none"] * 3, 1),
    ],
)
def test_the_gate_fails_for_what_is_clearly_worse(project, metric, after, status):
    measured(project, "a", {1: [100, 100.5, 99.5]}, metric)
    measured(project, "b", {1: after}, metric)
    result = gate(project)
    assert result.returncode == status
    assert ("fails: " in result.stderr) == bool(status)
    project.muster("compare", "a", "b")


def test_the_gate_does_not_fire_on_the_noise_of_many_settings(project):
    chance = random.Random(0)
    rounds = int(os.environ.get("NOISE_ROUNDS", 1))
    fired = 0
    for number in range(rounds):
        for name in "ab":
            table = {size: [chance.gauss(100, 15) for _ in range(3)] for size in range(40)}
            measured(project, name, table)
            if number > 0:
                project.muster("run", f"{name}.yaml", "--redo", "all")
        assert sum(change["change"] > 0.05 for change in compare(project)["changes"]) >= 3
        fired += gate(project).returncode
    assert fired <= rounds / 10


def test_without_repeats_only_a_change_of_most_settings_counts(project):
    measured(project, "a", {1: [10], 2: [20], 3: [30], 4: [40]})
    measured(project, "b", {1: [12], 2: [24.2], 3: [35.7], 4: [48.1]})
    assert "time of main over all settings is worse: +20.1%" in gate(project).stderr
    alone = gate(project, "--where", "size == 1")
    assert alone.returncode == 0
    assert "without repeats" in alone.stderr


def test_without_a_goal_or_repeats_a_large_change_is_not_passed_in_silence(project):
    measured(project, "a", {1: [10]}, "x")
    measured(project, "b", {1: [20]}, "x")
    assert "cannot be told from noise" in gate(project).stderr


def test_the_luck_of_seeds_that_all_settings_share_is_not_a_change(project):
    for name, lucks in {"a": [80, 100, 120], "b": [90, 110, 130]}.items():
        measured(project, name, {size: [size * luck for luck in lucks] for size in range(1, 5)})
    assert gate(project).returncode == 0


def test_a_goal_and_a_choice_of_metrics_steer_the_gate(project):
    measured(project, "a", {1: [1, 1, 1]}, "x")
    measured(project, "b", {1: [2, 2, 2]}, "x")
    assert gate(project).returncode == 1
    assert gate(project, "--goal", "x=max").returncode == 0
    assert gate(project, "--derive", "y=1/x", "--metrics", "y", "--goal", "y=min").returncode == 0


def test_what_differs_is_listed_and_a_constant_does_not_keep_tasks_apart(project):
    measured(project, "a", {1: [1], 2: [1]}, extra=", version: old")
    project.env["OMP_NUM_THREADS"] = "7"
    measured(project, "b", {2: [1], 3: [1]}, extra=", version: new")
    answer = compare(project)
    assert [change["params"] for change in answer["changes"]] == [{"size": "2"}]
    assert answer["unmatched"] == ["main size=1 is only in A", "main size=3 is only in B"]
    differences = {row["what"]: (row["a"], row["b"]) for row in answer["differences"]}
    assert differences.pop("version") == ("old", "new")
    assert differences.pop("env.OMP_NUM_THREADS")[1] == "7"
    assert "b.txt" in differences.pop("command of main")[1]
    assert set(differences) <= {"definition"}


def test_mistakes_are_errors_and_not_a_passed_gate(project):
    measured(project, "a", {1: [1], 2: [1]})
    measured(project, "b", {3: [1], 4: [1]})
    for arguments, words in [
        (["a", "b"], "no tasks in common"),
        (["a"], "two runs"),
        (["a", "c"], "neither a run folder"),
        (["a", "a", "--fail-if-worse", "5"], "such as 5%"),
        (["a", "a", "--metrics", "tim"], "did you mean 'time'"),
        (["a", "a", "--where", "size > 9"], "no tasks in common"),
    ]:
        assert words in project.muster("compare", *arguments, expect=2).stderr


def test_a_gate_that_compared_nothing_does_not_pass(project):
    for name in "ab":
        measured(project, name, {1: ["none"] * 3})
    for result in [gate(project), gate(project, "--metrics", "time")]:
        assert result.returncode == 1
        assert "in B, the metric 'time' is missing from 3 of 3" in result.stderr
    assert gate(project, "--metrics", "seconds", "--fail-if-worse", "1e9%").returncode == 0
    assert "no metric was compared" in project.muster("compare", "a", "b").stderr


def test_a_metric_that_a_lacks_fails_the_gate_only_if_it_is_named(project):
    for name, output in {"a": "x=1", "b": "x=1 y=1"}.items():
        project.write(f"{name}.yaml", f"run: echo {output}\nmetrics: {{x: x=(.), y: y=(.)}}")
        project.muster("run", f"{name}.yaml")
    result = gate(project)
    assert result.returncode == 0
    assert "in A, the metric 'y' is missing" in result.stderr
    assert "fails: y was not compared" in gate(project, "--metrics", "x,y").stderr


@pytest.mark.parametrize(
    ("metric", "unit", "verdict"),
    [
        *(("x", unit, "better") for unit in ["MB/s", "tokens/sec/GPU", "img per second", "ns/day"]),
        *(("x", unit, "better") for unit in ["GFLOPS", "MLUPS", "kHz", "Gbps"]),
        *(("x", unit, "higher") for unit in ["steps", "MB", "J/sample"]),
        ("x", "hours/ns", "worse"),
        ("speed", "s/it", "worse"),
        ("errors", "1/s", "worse"),
    ],
)
def test_the_unit_tells_which_way_is_better(project, metric, unit, verdict):
    for name, value in {"a": 1, "b": 2}.items():
        project.write(
            f"{name}.yaml",
            f"repeats: 2\nrun: echo {value}\nmetrics: {{{metric}: {{pattern: ., unit: {unit}}}}}",
        )
        project.muster("run", f"{name}.yaml")
    assert [change["verdict"] for change in compare(project)["changes"]] == [verdict]


def test_jube_runs_with_iterations_and_a_rate(project):
    def run(value, iterations=3, start=""):
        project.write(
            "j.yaml",
            f"""
            name: j
            outpath: out
            patternset: {{name: p, pattern: {{name: x, type: float, unit: MB/s, _: "x=(.+)"}}}}
            step: {{name: s, iterations: {iterations}, do: "{start}echo x=$X.$jube_wp_iteration"}}
            analyser: {{name: a, use: p, analyse: {{step: s, file: stdout}}}}
            result: {{use: a, table: {{name: t, column: [x]}}}}
            """,
        )
        project.muster("jube", "run", "j.yaml", env={"X": str(value)})

    def against_first(number):
        return json.loads(
            project.muster("compare", "out/000000", f"out/00000{number}", "--json").stdout
        )

    run(10)
    run(20, iterations=4)
    run(10, start="true; ")
    assert [change["verdict"] for change in against_first(1)["changes"]] == ["better"]
    assert "command of s" not in [row["what"] for row in against_first(1)["differences"]]
    assert "command of s" in [row["what"] for row in against_first(2)["differences"]]
