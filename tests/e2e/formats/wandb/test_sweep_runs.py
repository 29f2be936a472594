"""Sweeps that run: what is logged steers them, and they resume like any campaign."""

import json

import pytest
from gpu_scene import TWO_CARDS, Scene
from logged import SUPPORT
from sweeps import TRAINER, write_sweep

ANY_X = {"x": {"min": -2.0, "max": 2.0}}
LOSS = {"name": "val/loss", "goal": "minimize"}


@pytest.fixture
def project(project):
    project.write("train.py", TRAINER)
    project.env["PYTHONPATH"] = str(SUPPORT)
    return project


def run(project, *args, **options):
    return project.muster("run", "sweep.yaml", "-j", 1, *args, **options)


def tried(project):
    return [float(line.removeprefix("--x=")) for line in project.lines("calls")]


@pytest.mark.parametrize("metric", [LOSS, {"name": "gain", "goal": "maximize"}])
def test_bayes_learns_from_what_is_logged_and_goes_on_with_more_samples(project, metric):
    write_sweep(project, method="bayes", metric=metric, parameters=ANY_X, run_cap=8)
    run(project)
    assert len(tried(project)) == 8
    run(project, "--samples", 20)
    assert len(set(tried(project))) == len(tried(project)) == 20
    assert sum(abs(x - 0.3) < 0.2 for x in tried(project)[10:]) >= 4
    best = min(project.results("sweep.yaml"), key=lambda row: row["val/loss"])
    assert f"x={best['x']}" in project.muster("status").stdout.split("best")[1]


def test_a_target_ends_a_grid(project):
    parameters = {"x": {"values": [2, 1, 0.25, 0.3, 4]}}
    write_sweep(project, metric=LOSS | {"target": 0.1}, parameters=parameters)
    run(project)
    run(project)
    assert tried(project) == [2, 1, 0.25]


def test_a_value_that_is_added_to_a_grid_is_all_that_runs(project):
    for values in ([1, 2], [3, 1, 2], [3, 4, 5], [6], [1, 7]):
        write_sweep(project, parameters={"x": {"values": values}, "y": {"values": ["a"]}})
        run(project)
    assert [line.split()[0] for line in project.lines("calls")] == [f"--x={x}" for x in range(1, 8)]


def test_a_grid_after_a_search_runs_all_of_its_points_or_those_selected(project):
    write_sweep(project, method="bayes", metric=LOSS, parameters=ANY_X, run_cap=5)
    run(project)
    grid = {"distribution": "q_uniform", "min": -1.75, "max": 2}
    write_sweep(project, parameters={"x": grid})
    run(project, "--where", "x > 1")
    run(project)
    assert tried(project)[5:] == [1.25, -1.75, -0.75, 0.25]


def test_a_metric_that_is_never_logged_stops_the_sweep(project):
    write_sweep(project, method="bayes", metric={"name": "val/los"}, parameters=ANY_X, run_cap=50)
    message = run(project, expect=1).stderr
    assert "'val/los'" in message and "did you mean 'val/loss'" in message
    assert "sweep.yaml:1:" in message
    assert len(tried(project)) == 3


def test_a_metric_may_be_printed(project):
    project.write("train.py", "import sys; print('error', sys.argv[1][4:])")
    metric = {"name": "error", "target": 1}
    write_sweep(project, metric=metric, parameters={"x": {"values": [2, 1, 0]}})
    run(project, "--metric", r"error=error (\S+)")
    assert [row["error"] for row in project.results("sweep.yaml")] == [2, 1]


def test_hyperband_stops_a_run_that_is_behind_at_a_band(project):
    project.write("train.py", TRAINER + "    while x > 5: pass\n")
    early = {"type": "hyperband", "min_iter": 2, "eta": 2}
    parameters = {"x": {"values": [1, 0.5, 6]}}
    write_sweep(project, metric=LOSS, early_terminate=early, parameters=parameters)
    run(project)
    assert [task["state"] for task in project.tasks()] == ["done", "done", "stopped"]


def test_the_program_runs_where_the_agent_would_or_else_beside_the_file(project):
    write_sweep(project, parameters={"x": {"value": 1}})
    project.write("sweeps/a.yaml", (project.path / "sweep.yaml").read_text())
    project.muster("run", "sweeps/a.yaml")
    project.muster("run", "../sweep.yaml", cwd=project.path / "sweeps")
    assert tried(project) == [1, 1]
    (project.path / "train.py").unlink()
    assert "there is no file 'train.py'" in run(project, expect=2).stderr


def test_each_run_has_a_card_unless_the_command_line_shares_them(project):
    scene = Scene(project, TWO_CARDS)
    command = ["gpu_task", "wait-for", "all.go"]
    write_sweep(project, command=command, parameters={"x": {"min": 1, "max": 6}})
    whole = project.start("run", "sweep.yaml")
    scene.wait_for_events("start", 2)
    scene.finish(whole)
    assert scene.most_at_once("0") == scene.most_at_once("1") == 1

    (project.path / "all.go").unlink()
    shared = scene.start("--gpus", "1/3", "--new", file="sweep.yaml")
    scene.wait_for_events("start", 12)
    scene.finish(shared)
    assert scene.most_at_once("0") == scene.most_at_once("1") == 3


def test_a_run_stays_offline_and_has_an_id_of_its_own(project):
    project.write("train.py", "import json, os; print(json.dumps(dict(os.environ)))")
    write_sweep(project, parameters={"x": {"values": [1, 2]}})
    run(project)
    one, other = (json.loads(project.muster("logs", task, "--stdout").stdout) for task in (1, 2))
    assert one["WANDB_MODE"] == "offline" and "WANDB_SWEEP_ID" not in one
    assert one["WANDB_RUN_ID"] != other["WANDB_RUN_ID"]
