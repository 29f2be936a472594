"""`muster results`, and the selection of tasks that all commands share."""

import csv
import io
import json
import os

import pytest


@pytest.fixture
def sweep(project):
    project.campaign(r"""
        params: {lr: [1e-1, 1e-2, 0.5], model: [a, b]}
        steps:
          prepare: {over: [], run: "true"}
          train:
            needs: prepare
            run: test {{model}}{{lr}} != b0.5; echo loss={{lr * (2 if model == 'b' else 1)}}
            metrics: {loss: {pattern: 'loss=(\S+)', unit: nats}}
    """)
    project.run(expect=1)
    return project


def report(project, *values):
    project.campaign(
        json.dumps({"params": {"v": values}, "run": "echo m={{v}}", "metrics": {"m": r"m=(\S+)"}})
    )
    project.run()


def read_csv(project):
    return list(csv.DictReader(io.StringIO(project.muster("results", "--format", "csv").stdout)))


def test_json_has_a_flat_row_for_each_task(sweep):
    prepare, first, *_, failed = sweep.results()
    assert "lr" not in prepare
    expected = {"step": "train", "state": "done", "lr": "1e-2", "model": "a", "loss": 0.01}
    assert {key: first[key] for key in expected} == expected
    assert isinstance(first["seconds"], float)
    assert (failed["state"], failed["loss"]) == ("failed", None)


def test_csv_has_the_same_rows(sweep):
    rows = [(row["step"], row["lr"], row["loss"]) for row in read_csv(sweep)]
    assert rows[:2] == [("prepare", "", ""), ("train", "1e-2", "0.01")]
    assert rows[6:] == [("train", "0.5", "")]


def test_each_step_has_a_table_with_its_own_columns(sweep):
    prepare, train = [table.splitlines() for table in sweep.muster("results").stdout.split("\n\n")]
    assert (prepare[0], prepare[1].split()) == ("prepare", ["id", "state", "seconds"])
    assert train[1].split() == ["id", "lr", "model", "state", "seconds", "loss", "[nats]"]
    assert [line.split()[-1] for line in train[2:]] == ["0.01", "0.02", "0.10", "0.20", "0.50", "-"]


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("1 20 300", "1 20 300"),
        ("0.5 0.125 12 nan 0", "0.500 0.125 12.000 nan 0.000"),
        ("0.123456789 -0.5", "0.123457 -0.500000"),
        ("12345.678 0.0123456", "12345.67800 0.01235"),
        ("1.5e-12 2", "1.500e-12 2.000e+00"),
    ],
)
def test_the_digits_of_a_metric_line_up(project, printed, shown):
    report(project, *printed.split())
    lines = project.muster("results").stdout.splitlines()
    assert [line.split()[-1] for line in lines[1:]] == shown.split()
    assert len(set(map(len, lines))) == 1


def test_two_steps_may_measure_one_name_in_different_units(project):
    project.campaign("""
        steps:
          a: {run: echo 1, metrics: {t: {pattern: '.', unit: ms}}}
          b: {run: echo 1, metrics: {t: {pattern: '.', unit: h}}}
    """)
    project.run()
    a, b = project.muster("results").stdout.split("\n\n")
    assert "t [ms]" in a
    assert "t [h]" in b


def test_a_spreadsheet_finds_no_formula_in_the_csv(project):
    report(project, "=1+1", "@SUM(A1)", "+a", "-a", "-0.5", 'a,"b"\nc')
    cells = [row["v"] for row in read_csv(project)]
    assert cells == ["'=1+1", "'@SUM(A1)", "'+a", "'-a", "-0.5", 'a,"b"\nc']


def test_control_characters_do_not_reach_a_table(project):
    report(project, "a\x1b[2Jb", "two\nlines")
    table = project.muster("results").stdout
    assert "\x1b" not in table
    assert len(table.splitlines()) == 3


@pytest.mark.parametrize("command", ["results", "status"])
def test_json_stays_valid_with_nan_and_bytes_that_are_not_utf_8(project, command):
    project.write(os.fsdecode(b"data/caf\xe9"), "a=nan b=-inf")
    project.campaign(r"""
        params: {path: {glob: data/*}}
        run: cat {{path}}
        metrics: {a: 'a=(\S+)', b: 'b=(\S+)'}
    """)
    project.run()
    strict = project.muster(command, "--json").stdout.encode()
    data = json.loads(strict, parse_constant=pytest.fail)
    row = data[0] if command == "results" else data["tasks"][0]["params"]
    assert row["path"] == "data/caf\ufffd"


def test_a_parameter_called_id_keeps_its_column(project):
    project.muster("run", "-p", "id=x", "--", "true")
    (row,) = project.results()
    assert (row["id"], row["muster.id"]) == ("x", 1)


@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ("loss", [4, 5, 2, 3, 6, 7]),
        ("-loss", [6, 3, 2, 5, 4, 7]),
        ("-model,lr", [5, 3, 7, 4, 2, 6]),
    ],
)
def test_rows_sort_by_worth_with_missing_values_last(sweep, keys, ids):
    assert [row["id"] for row in sweep.results("--steps", "train", "--sort", keys)] == ids


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        (["3"], [3]),
        (["c.yaml", "1,3-4", "7"], [1, 3, 4, 7]),
        (["runs/c", "--steps", "prepare"], [1]),
        (["--state", "failed,running"], [7]),
        (["--where", "lr < 0.05"], [4, 5]),
        (["--where", "loss > 0.1"], [3, 6]),
        (["2-7", "--state", "done", "--where", "model == 'b'"], [3, 5]),
    ],
    ids=str,
)
def test_commands_select_tasks_alike(sweep, selection, ids):
    assert sorted(row["id"] for row in sweep.results(*selection)) == ids
    assert [task["id"] for task in sweep.tasks(*selection)] == ids


def test_a_mistaken_selection_is_an_error_and_not_an_empty_table(sweep):
    for arguments, words in [
        (["99"], "there is no task 99"),
        (["--steps", "trian"], "did you mean 'train'"),
        (["--state", "faild"], "did you mean 'failed'"),
        (["--where", "los < 1"], "did you mean 'loss'"),
        (["--where", "model = 'a'"], "=="),
        (["--sort", "los"], "did you mean 'loss'"),
        (["--format", "cvs"], "csv"),
        (["--format", "csv", "--json"], "--json"),
    ]:
        result = sweep.muster("results", *arguments, expect=2)
        assert words in result.stderr
        assert result.stdout == ""


def test_run_takes_a_selection_and_leaves_the_rest_pending(project):
    project.campaign("params: {n: [1, 2, 3]}\nrun: echo {{n}} >> ran")
    project.run("--where", "n == 2")
    assert project.lines("ran") == ["2"]
    assert project.counts() == {"done": 1, "pending": 2}


def test_results_survive_a_campaign_file_that_is_broken_or_gone(sweep):
    before = sweep.results()
    sweep.campaign("run: [unclosed")
    assert "cannot be used as it is now" in sweep.muster("results", "c.yaml").stderr
    assert sweep.results() == before
    (sweep.path / "c.yaml").unlink()
    assert sweep.results() == before
