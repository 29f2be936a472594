"""`muster results` with several runs."""

import json

import pytest


@pytest.fixture
def two(project):
    """They share a step, a parameter and a metric, and each has more of its own."""
    project.write(
        "a.yaml",
        """
        params: {lr: [1, 2]}
        steps:
          train: {run: "echo loss=9; echo loss={{lr}}", metrics: {loss: 'loss=(.+)'}}
          plot: {over: [], run: "true"}
        results: {derive: {speed: 10 * loss}, sort: -lr}
        """,
    )
    project.write(
        "b.yaml",
        """
        params: {lr: [2, 3, 4], wd: 5}
        steps:
          train:
            run: echo loss={{ lr / 4 }} {{wd}}
            metrics: {loss: 'loss=(\\S+)', top1: 'top1=(.+)'}
        results: {derive: {speed: 100 * loss}}
        """,
    )
    for name in "ab":
        project.muster("run", f"{name}.yaml")
    return project


def listed(project, *options, fields=("muster.run", "id")):
    rows = project.results("runs/a", "b.yaml", *options)
    return [tuple(row.get(field) for field in fields) for row in rows]


def test_one_table_has_what_each_run_has(two):
    assert listed(two, fields=["muster.run", "step", "lr", "wd", "loss", "speed"]) == [
        ("a", "train", "1", None, 1, 10),
        ("a", "train", "2", None, 2, 20),
        ("b", "train", "2", "5", 0.5, 50),
        ("b", "train", "3", "5", 0.75, 75),
        ("b", "train", "4", "5", 1, 100),
        ("a", "plot", None, None, None, None),
    ]
    assert "in b, the metric 'top1' is missing" in two.muster("results", "a", "b").stderr
    assert "muster.run" not in two.results("a")[0]


def test_a_selection_may_name_what_only_one_run_has(two):
    assert listed(two, "--steps", "plot") == [("a", 3)]
    assert listed(two, "--where", "wd == 5 and lr > 3") == [("b", 3)]
    assert listed(two, "1") == [("a", 1), ("b", 1)]
    for arguments, words in [
        (["a", "b", "--where", "wdd == 5"], "did you mean 'wd'"),
        (["a", "b", "4"], "there is no task 4"),
        (["a", "1", "b"], "ids come last"),
        (["a", "nothing"], "neither a run folder"),
    ]:
        assert words in two.muster("results", *arguments, expect=2).stderr


def test_the_run_is_like_a_parameter(two):
    assert listed(two, "--where", "muster.run == 'b' and lr == 2") == [("b", 1)]
    assert listed(two, "--steps", "train", "--sort", "lr,-muster.run")[1:3] == [("b", 1), ("a", 2)]
    assert listed(two, "--best", "loss") == [("b", 1)]
    assert listed(two, "--best", "loss", "--per", "muster.run") == [("a", 1), ("b", 1)]
    assert list(two.results("a", "b", "--columns", "loss")[0]) == ["muster.run", "loss"]
    cells = ["lr", "loss_mean[muster.run=a]", "loss_mean[muster.run=b]"]
    pivot = listed(two, "--pivot", "muster.run", fields=cells)
    assert pivot == [("1", 1, None), ("2", 2, 0.5), ("3", None, 0.75), ("4", None, 1)]
    alone = two.results("b", "--where", "muster.run == 'b'", "--group-by", "muster.run")
    assert [(row["muster.run"], row["n"]) for row in alone] == [("b", 3)]


def test_runs_are_averaged_together_only_by_request(two):
    options, fields = ["--group-by", "lr", "--where", "lr == 2"], ["muster.run", "loss_mean"]
    assert listed(two, *options, fields=fields) == [("a", 2), ("b", 0.5)]
    assert listed(two, *options, "--merge-runs", fields=fields) == [(None, 1.25)]


def merged_seeds(project, seeds, edit):
    """Runs a campaign, and after `edit` to a module with `seeds`. Gives their merged pivot."""
    project.write("train.sh", ". ./model.sh")
    project.write("model.sh", "echo loss=$1.$2\n")
    project.campaign("""
        params: {lr: [1, 2], seed: [0, 1]}
        run: sh train.sh {{lr}} {{seed}}
        metrics: {loss: 'loss=(.+)'}
        """)
    project.run()
    project.write("model.sh", "echo loss=$1.$2\n" + edit)
    project.run("--new", "-p", f"seed={seeds}")
    return project.muster("results", "runs/c", "runs/c@2", "--pivot", "lr", "--merge-runs")


def test_merged_runs_of_other_seeds_and_the_same_code_need_no_warning(project):
    result = merged_seeds(project, "2,3", "")
    assert "n=4" in result.stdout and "code" not in result.stdout and result.stderr == ""


def test_a_seed_that_two_merged_runs_have_is_told_of(project):
    assert "2 tasks have the setting and the seed of" in merged_seeds(project, "1,2", "").stderr


def test_merged_runs_of_different_code_are_marked(project):
    result = merged_seeds(project, "2,3", "true")
    assert result.stdout.count("(mixed code)") == 2
    assert "the merged tasks of 'main' ran different code" in result.stderr


def test_curves_and_provenance_name_the_run(two):
    curves = listed(two, "1", "--curves", fields=["muster.run", "x", "value"])
    assert curves == [("a", 1, 9), ("a", 2, 1), ("b", 1, 0.5)]
    attempts = json.loads(two.muster("results", "a", "b", "1", "--provenance").stdout)
    assert [(one["muster.run"], one["id"]) for one in attempts] == [("a", 1), ("b", 1)]


def test_folders_of_one_name_are_told_apart_and_a_run_counts_once(project):
    for folder in "xy":
        project.muster("run", "--dir", f"{folder}/c", "--", "true")
    (project.path / "link").symlink_to("x/c")
    rows = project.results("y/c", "x/c", "link", "./y/c/")
    assert [row["muster.run"] for row in rows] == ["y/c", "x/c"]
