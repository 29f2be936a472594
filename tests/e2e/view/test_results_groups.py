"""Groups, the best, formulas, and the formats for papers."""

import csv
import io
import json
import math
import shutil
import subprocess

import pytest

LOSSES = {"a": [0.31, 0.35, 0.29, 0.4], "b": [0.2, 0.25, "fail", 0.21], "c": [0.1, "nan", 1, "no"]}


@pytest.fixture
def sweep(project):
    for model, losses in LOSSES.items():
        for seed, loss in enumerate(losses):
            project.write(f"{model}{seed}", "loss=0.001 FAIL" if loss == "fail" else f"loss={loss}")
    project.campaign(r"""
        params: {model: [a, b, c], seed: {range: [0, 4]}}
        run: cat {{model}}{{seed}}; ! grep -q FAIL {{model}}{{seed}}
        metrics: {loss: 'loss=(\S+)'}
    """)
    project.run(expect=1)
    return project


def extend(project, text):
    project.campaign((project.path / "c.yaml").read_text() + text)


def test_the_statistics_of_a_group_are_scipys(sweep):
    stats = pytest.importorskip("scipy.stats")
    for row in sweep.results("--group-by", "model")[:2]:
        values = [loss for loss in LOSSES[row["model"]] if loss != "fail"]
        _, high = stats.t.interval(0.95, len(values) - 1, scale=stats.sem(values))
        expected = [stats.tmean(values), stats.tstd(values), high, len(values)]
        found = [row[f"loss_{name}"] for name in ["mean", "std", "ci95", "n"]]
        assert found == pytest.approx(expected, rel=1e-9)


def test_failed_missing_and_diverged_tasks_are_not_averaged_away(sweep):
    sweep.run("-p", "seed=0,1,2,3,4", "--where", "seed == 0")
    rows = sweep.results("--group-by", "model")
    counts = [(row["n"], row["failed"], row["missing"], row["loss_n"]) for row in rows]
    assert counts == [(4, 0, 1, 4), (3, 1, 1, 3), (4, 0, 1, 3)]
    assert rows[2]["loss_mean"] == "nan"
    table = sweep.muster("results", "--group-by", "model", "--columns", "model,loss").stdout
    heading, _, b, c = (" ".join(line.split()) for line in table.splitlines())
    assert heading == "model n failed missing loss 95% CI"
    assert b == "b 3 1 1 0.2200 ± 0.0265 ±0.0657"
    assert c == "c 4 0 1 nan (n=3) -"


def test_the_best_is_among_those_that_succeeded(sweep):
    assert [row["loss"] for row in sweep.results("--best", "loss")] == [0.1]
    assert [row["loss"] for row in sweep.results("--best", "loss", "--goal", "loss=max")] == [1]
    per_model = sweep.results("--best", "loss", "--per", "model")
    assert [row["loss"] for row in per_model] == [0.29, 0.2, 0.1]
    assert [row["model"] for row in sweep.results("--best", "loss", "--group-by", "model")] == ["b"]
    assert "1 failed" in sweep.muster("results", "--best", "loss").stderr


def test_chosen_columns_keep_their_order_and_do_not_hide_a_failure(sweep):
    assert list(sweep.results("--columns", "loss,model")[0]) == ["loss", "model"]
    assert "failed" in sweep.muster("results", "--columns", "loss,model").stdout


def test_a_metric_that_is_missing_is_reported(sweep):
    message = sweep.muster("results").stderr
    assert "'loss' is missing from 1 of 11 finished tasks" in message
    assert "in task 12, matched 'no', which is not a number" in message


def test_nan_and_infinity_stay_what_they_are(project):
    project.muster("run", "-p", "v=nan,inf,-inf,x", "--metric", r"m=(\S+)", "--", "echo", "{{v}}")
    assert [row["m"] for row in project.results()] == ["-inf", "inf", "nan", None]
    text = project.muster("results", "--format", "csv").stdout
    assert [row["m"] for row in csv.DictReader(io.StringIO(text))] == ["-inf", "inf", "nan", ""]


def test_the_file_gives_defaults_and_options_override_them(sweep):
    extend(sweep, "results: {group_by: model, sort: -loss, derive: {twice: 2 * loss}}")
    rows = sweep.results()
    assert [row["model"] for row in rows] == ["a", "b", "c"]
    assert rows[1]["twice_mean"] == pytest.approx(0.44)
    assert [row["model"] for row in sweep.results("--sort", "loss")] == ["b", "a", "c"]
    assert len(sweep.results("--group-by", "")) == 12


def test_a_mistaken_option_is_an_error(sweep):
    for arguments, words in [
        (["--group-by", "modle"], "did you mean 'model'"),
        (["--columns", "loss,los"], "did you mean 'loss'"),
        (["--group-by", "model", "--best", "los"], "did you mean 'loss'"),
        (["--per", "model"], "--best"),
        (["--derive", "loss"], "speed=n/seconds"),
        (["--derive", "loss=1"], "already"),
        (["--derive", "x=loss +"], "x=loss +"),
        (["--derive", "x=loss + model"], "x=loss + model"),
        (["--goal", "loss=low"], "min or max"),
    ]:
        assert words in sweep.muster("results", *arguments, expect=2).stderr


def test_a_formula_is_a_metric_like_any_other(project):
    project.campaign(r"""
        params: {batch: [010, 20], t: [0, 4]}
        steps:
          train:
            run: echo steps=8 took={{t}}
            metrics:
              speed: {formula: batch * steps / took, unit: img/s}
              steps: 'steps=(\d+)'
              took: 'took=(\d+)'
              half: {formula: "{{ speed / 2 }}"}
          test:
            over: []
            needs: train
            pick: {metric: speed, goal: max}
            run: echo {{train.half}} > best
    """)
    assert "by zero" in project.run().stderr
    assert [row["speed"] for row in project.results("--steps", "train")] == [None, 20, None, 40]
    assert project.lines("best") == ["20"]
    assert [row["id"] for row in project.results("--where", "half == 10")] == [2]


def test_a_stop_rule_follows_the_series_of_a_formula(project):
    project.campaign(r"""
        run: printf 'a=1 b=3\na=1 b=2\na=1 b=5\na=1 b=6\n'; sleep 1000
        metrics: {a: 'a=(\d)', b: 'b=(\d)', gap: {formula: b - a}}
        stop: {metric: gap, goal: min, patience: 2}
    """)
    project.run()
    assert [(row["state"], row["gap"]) for row in project.results()] == [("stopped", 5)]


def test_reductions_are_exact_although_a_long_series_is_thinned(project):
    count = 140_001
    ways = ["first", "last", "min", "max", "mean", "median", "sum", "count", "std"]
    metrics = {way: {"pattern": r"\d+", "reduce": way} for way in ways}
    project.campaign(json.dumps({"run": f"seq {count}", "metrics": metrics}))
    project.run()
    (row,) = project.results()
    middle = (count + 1) / 2
    spread = math.sqrt(count * (count + 1) / 12)
    expected = [1, count, 1, count, middle, middle, middle * count, count, spread]
    assert [row[way] for way in ways] == pytest.approx(expected, rel=1e-12)


def test_markdown_has_the_best_in_bold_and_keeps_text_as_text(project):
    project.campaign(r"""
        params: {v: ['a|b', '<i>*x*', snake_case]}
        run: echo top1={{ len(v) }}
        metrics: {top1: 'top1=(\d+)'}
    """)
    project.run()
    assert project.muster("results", "--format", "markdown", "--columns", "v,top1").stdout == (
        "| v          |   top1 |\n"
        "| ---------- | -----: |\n"
        "| a\\|b       |      3 |\n"
        "| \\<i\\>\\*x\\* |      6 |\n"
        "| snake_case | **10** |\n"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_alone_and_inside_a_paper(project):
    values = ["[a]_b%c", "*#$&{}~^\\input{x}", "(é<ß>Ł|ðµ--", '学习 α "q" 😀']
    run = "echo m=-{{ len(v) }}.{{seed}}"
    metrics = {"my_m": {"pattern": r"m=(\S+)", "unit": "%", "goal": "min"}}
    steps = {"a_1": {"run": run, "metrics": metrics}, "b": {"run": "true"}}
    campaign = {"params": {"v": values, "seed": [0, 1]}, "steps": steps}
    project.campaign(json.dumps(campaign, ensure_ascii=False))
    project.run()
    table = project.muster("results", "--format", "latex", "--group-by", "v").stdout
    assert table.count(r"\textbf") == 1
    assert r"\textbf{$-$17.05" in table
    project.write("table.tex", table)
    project.write(
        "paper.tex",
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\begin{table}\input{table}\caption{x}\end{table}\typeout{GOES ON}\end{document}",
    )
    for name in ["table", "paper"]:
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
        done = subprocess.run(command, cwd=project.path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout
    assert "GOES ON" in done.stdout
