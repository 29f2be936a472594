"""`results --pivot`, the order of rows, and what `--best` says of removed tasks."""

import csv
import io
import json
import random
import shlex
import shutil
import subprocess

import pytest

MODELS, DATA = ["small", "large"], ["x_1", "50% & $y"]
_random = random.Random(1)
LOSSES = {(m, d): [_random.gauss(0, 3) for _ in range(3)] for m in MODELS for d in DATA}


@pytest.fixture
def study(project):
    """The last seed of the last cell fails, after it has printed a loss."""
    for (model, data), losses in LOSSES.items():
        for seed, loss in enumerate(losses):
            project.write(f"{model}{DATA.index(data)}{seed}", f"loss={loss!r} top1={seed}")
    file = "{{model}}{{ 0 if data == 'x_1' else 1 }}{{seed}}"
    campaign = {
        "params": {"model": MODELS, "data": DATA, "seed": [0, 1, 2]},
        "run": f"cat {file}; test {file} != large12",
        "metrics": {"loss": r"loss=(\S+)", "top1": {"pattern": r"top1=(\S+)", "unit": "%"}},
    }
    project.campaign("\n".join(f"{key}: {json.dumps(value)}" for key, value in campaign.items()))
    project.run(expect=1)
    return project


def test_means_and_spreads_are_scipys_in_json_and_csv(study):
    stats = pytest.importorskip("scipy.stats")
    text = study.muster("results", "--pivot", "data", "--format", "csv").stdout
    for rows in [study.results("--pivot", "data"), list(csv.DictReader(io.StringIO(text)))]:
        assert [row["model"] for row in rows] == MODELS
        for (model, data), losses in LOSSES.items():
            failed = (model, data) == ("large", DATA[1])
            values = losses[: 3 - failed]
            _, margin = stats.t.interval(0.95, len(values) - 1, scale=stats.sem(values))
            names = ["loss_mean", "loss_std", "loss_ci95", "loss_n", "failed"]
            found = [float(rows[MODELS.index(model)][f"{name}[data={data}]"]) for name in names]
            expected = [stats.tmean(values), stats.tstd(values), margin, len(values), failed]
            assert found == pytest.approx([float(one) for one in expected], rel=1e-9)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("options", [["--columns", "loss,top1"], ["--group-by", "seed"]], ids=str)
def test_latex_compiles(study, options):
    table = study.muster("results", "--pivot", "data", "--format", "latex", *options).stdout
    assert r"\textbf" in table and "n=" in table and "1 failed} " in table
    study.write("table.tex", table)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table"]
    done = subprocess.run(command, cwd=study.path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_averaging_over_settings_is_told_in_every_format(study):
    result = study.muster("results", "--pivot", "data", "--group-by", "seed", "--json")
    assert "average over different values of model" in result.stderr


def test_the_campaign_may_ask_for_a_pivot(study):
    text = (study.path / "c.yaml").read_text()
    study.campaign(text + "\nresults: {pivot: model, columns: top1, decimals: 3}")
    assert "1.000 ± 1.000" in study.muster("results").stdout
    assert [row["data"] for row in study.results()] == DATA
    assert len(study.results("--pivot", "")) == len(study.results("--group-by", "")) == 12
    assert study.results("--best", "loss") == [{"top1": pytest.approx(1, abs=1)}]
    study.muster("report")


def test_a_mistake_is_an_error(study):
    for arguments, words in [
        (["--pivot", "modle"], "did you mean 'model'"),
        (["--pivot", "loss"], "takes a parameter"),
        (["--pivot", "model,data"], "one parameter"),
        (["--pivot", "data", "--curves"], "cannot go with --curves"),
        (["--pivot", "data", "--columns", "seed,loss"], "differs within a row"),
        (["--pivot", "data", "--bold", "all"], "column, row, table or none"),
        (["--pivot", "data", "--decimals", "x"], "whole number"),
        (["--pivot", "data", "--sort", "los"], "did you mean 'loss'"),
        (["--decimals", "2"], "goes with --pivot"),
    ]:
        result = study.muster("results", *arguments, expect=2)
        assert words in result.stderr and result.stdout == ""


def test_a_value_of_a_later_launch_takes_its_place(project):
    def launch(models, rates):
        project.campaign(f"params: {{model: {models}, lr: {rates}}}\nrun: 'true'")
        project.run()

    launch("[small, large]", "[0.01, 1e-4]")
    launch("[small, base, large]", "[0.01, 1e-4, 0.001]")
    expected = [(m, lr) for m in ["small", "base", "large"] for lr in ["1e-4", "0.001", "0.01"]]
    for options in [[], ["--group-by", "model,lr"]]:
        assert [(row["model"], row["lr"]) for row in project.results(*options)] == expected
    lines = project.muster("results").stdout.splitlines()[1:]
    assert [tuple(line.split()[1:3]) for line in lines] == expected


def test_rearranging_a_list_of_maps_shows_without_a_launch(project):
    def write(*names):
        maps = [{"width": len(name), "name": name} for name in names]
        project.campaign(json.dumps({"params": {"model": maps}, "run": "echo {{model}}"}))

    write("ours", "b", "base")
    project.run()
    write("base", "ours", "b")
    assert [row["model.name"] for row in project.results()] == ["base", "ours", "b"]
    assert not any(task["stale"] for task in project.tasks())


def test_what_picks_trials_goes_by_rank(project):
    project.campaign("""
        samples: 3
        search: {metric: train.m, goal: max, start: [{x: 0.1}, {x: 0.9}, {x: 0.5}]}
        steps:
          train: {params: {x: {uniform: [0, 1]}}, run: "echo {{x}}", metrics: {m: '(.+)'}}
          confirm: {needs: train, pick: {metric: m, goal: max, top: 3}, run: "true"}
    """)
    project.run()
    assert [float(row["x"]) for row in project.results()] == [0.1, 0.9, 0.5, 0.9, 0.5, 0.1]


def test_best_tells_of_a_removed_task_that_was_better(project):
    project.campaign("params: {lr: [1, 2, 3]}\nrun: echo {{lr}}\nmetrics: {loss: '(.+)'}")
    project.run()
    project.run("-p", "lr=2")
    result = project.muster("results", "--best", "loss", "--json")
    assert [row["loss"] for row in json.loads(result.stdout)] == [2]
    assert "task 1 (lr=1), which the campaign no longer has, was better" in result.stderr
    advice = shlex.split(result.stderr.partition("see muster results")[2].partition(", or")[0])
    assert [row["loss"] for row in project.results(*advice)] == [1]
    for options in [["--all"], ["--where", "lr > 1"]]:
        assert "better" not in project.muster("results", "--best", "loss", *options).stderr


def test_the_best_rows_show_the_parameters_on_which_they_agree(project):
    project.campaign("""
        params: {m: [a, b], lr: [7, 8], c: 1, d: 1, e: 1}
        run: echo {{lr}} {{muster.flags}}
        metrics: {loss: '^(.)'}
    """)
    project.run()
    table = project.muster("results", "--best", "loss", "--per", "m").stdout
    assert table.split()[:4] == ["id", "m", "lr", "state"]
