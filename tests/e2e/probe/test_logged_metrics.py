"""What a task logs in its own folder or prints becomes its metrics, with no pattern to write."""

import csv
import io
import json
import re
import subprocess
import tarfile

import pytest
from harness import wait_until
from log_writers import EventFile, scalar
from logged import curves, metrics, program

EVENTS = """
    log = EventFile(DIR / "tb")
    for step, (val, test) in enumerate([(0.9, 0.5), (0.3, 0.8), (0.4, 0.9)]):
        for i in range(1, 6):
            log.add("train/loss", 10 * step + 2 * i, 1 / i)
        log.add("val/loss", 10 * step + 10, val * float(sys.argv[1]))
        log.add("test/accuracy", 10 * step + 10, test)
"""
SWEEP = "params: {lr: [1, 2]}\nrun: python3 train.py {{lr}}\n"


def sweep(project, more=""):
    program(project, EVENTS)
    project.campaign(SWEEP + more)


def test_every_logged_scalar_is_a_column_under_its_own_name(project):
    sweep(project)
    assert "val/loss=0.4" in project.run().stderr
    rows = project.results()
    assert [(row["val/loss"], row["test/accuracy"], row["train/loss"]) for row in rows] == [
        (0.4, 0.9, 0.2),
        (0.8, 0.9, 0.2),
    ]
    assert [row["lr"] for row in project.results("--where", "val_loss > 0.5")] == ["2"]
    assert [row["lr"] for row in project.results("--best", "val/loss")] == ["1"]
    assert project.results("--derive", "twice=2 * val_loss", "--sort=-val_loss")[0]["twice"] == 1.6
    assert project.results("--group-by", "lr", "--sort=-val_loss")[0]["val/loss_mean"] == 0.8


def test_curves_have_a_row_for_each_value_at_its_true_step(project):
    sweep(project)
    project.run()
    text = project.muster(
        "results", "--curves", "--format", "csv", "--columns", "val/loss", "--where", "lr == 2"
    ).stdout
    assert text.splitlines() == [
        "id,step,lr,metric,x,value",
        "2,main,2,val/loss,10,1.8",
        "2,main,2,val/loss,20,0.6",
        "2,main,2,val/loss,30,0.8",
    ]
    assert len(curves(project)[1]["train/loss"]) == 15
    assert ["1", "1", "val/loss", "20", "0.3"] in [
        line.split() for line in project.muster("results", "--curves").stdout.splitlines()
    ]
    assert (
        "cannot go with --curves"
        in project.muster("results", "--curves", "--group-by", "lr", expect=2).stderr
    )


def test_curves_of_a_pattern_are_numbered_and_never_thinned(project):
    project.campaign(
        "params: {x: [7]}\nrun: seq -f 'loss=%g' 70000 && echo {{x}}\nmetrics: {loss: 'loss=(.+)'}"
    )
    project.run()
    rows = list(
        csv.DictReader(io.StringIO(project.muster("results", "--curves", "--format", "csv").stdout))
    )
    assert len(rows) == 70000
    assert rows[-1] == {
        "id": "1",
        "step": "main",
        "x": "7",
        "metric": "loss",
        "muster.x": "70000",
        "value": "70000",
    }


def test_reductions_are_exact_however_long_the_series(project):
    project.write(
        "metrics.csv", "step,loss\n" + "".join(f"{i},{abs(i - 12345)}\n" for i in range(20001))
    )
    project.campaign("""
        run: cp metrics.csv {{dir}}
        metrics:
          least: {logged: loss, reduce: min}
          count: {logged: loss, reduce: count}
          middle: {logged: loss, reduce: median}
    """)
    project.run()
    assert metrics(project) == [{"least": 0, "count": 20001, "middle": 5000}]


def test_at_gives_the_value_at_the_step_where_another_is_best(project):
    sweep(
        project,
        """
metrics:
  val: {logged: val/loss, reduce: min}
  test: {logged: test/accuracy, at: val}
  train: {logged: train/loss, at: val/loss}
  gap: {formula: val - plain}
  plain: {logged: train/loss}
""",
    )
    project.run()
    assert metrics(project)[0] == pytest.approx(
        {"val": 0.3, "test": 0.8, "train": 0.2, "gap": 0.1, "plain": 0.2}
    )
    assert curves(project)[1]["gap"] == [
        (10, pytest.approx(0.7)),
        (20, pytest.approx(0.1)),
        (30, pytest.approx(0.2)),
    ]


def test_at_takes_no_value_from_another_step(project):
    project.write("metrics.csv", "step,val_loss,test_acc\n1,0.5,\n2,0.1,\n3,0.4,0.9\n")
    project.campaign(
        "run: cp metrics.csv {{dir}}\nmetrics: {test: {logged: test_acc, at: val_loss}}"
    )
    assert (
        "it has no single value at step 2, where 'val_loss' is best" in project.run(expect=1).stderr
    )
    assert project.results()[0]["test"] is None


def test_at_pairs_patterns_by_their_order(project):
    project.campaign(r"""
        run: printf 'val 3 test 1\nval 1 test 2\nval 2 test 3\n'
        metrics:
          val: {pattern: 'val (\S+)', goal: min}
          test: {pattern: 'test (\S+)', at: val}
    """)
    project.run()
    assert metrics(project) == [{"val": 2, "test": 2}]


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("{logged: a, at: other}", "'other' is not a metric of this step"),
        ("{logged: a, at: b}", "is a higher or a lower 'b' better?"),
        ("{logged: a, at: b, reduce: max}", "'at' and 'reduce' both say"),
        ("{logged: a, pattern: x}", "needs one of 'logged', 'pattern' and 'json'"),
        ("{logged: ''}", "'logged' takes one name"),
    ],
)
def test_a_mistaken_metric_is_refused_with_its_line(project, metric, message):
    project.campaign(f"run: 'true'\nmetrics:\n  b: {{logged: b}}\n  m: {metric}")
    stderr = project.run(expect=2).stderr
    assert message in stderr and "c.yaml:4:" in stderr


@pytest.mark.parametrize(
    "naming", ["metrics: {loss: {logged: loss}}", "stop: {metric: loss, goal: min, patience: 3}"]
)
def test_a_name_that_no_task_logs_is_an_error_that_lists_the_nearest(project, naming):
    sweep(project, naming)
    stderr = project.run(expect=1).stderr
    assert re.search(r"c.yaml:3:\d+: error: no task of 'main' has the metric 'loss'", stderr)
    assert "the nearest names are 'train/loss', 'val/loss'" in stderr


def test_a_corrected_name_is_read_without_running_again(project):
    sweep(project, "metrics: {loss: {logged: val/los}}")
    assert "did you mean 'val/loss'?" in project.run(expect=1).stderr
    sweep(project, "metrics: {loss: {logged: val/loss}}")
    assert [row["loss"] for row in project.results()] == [0.4, 0.8]
    project.run()
    assert [task["attempts"] for task in project.tasks()] == [1, 1]


def test_an_unknown_column_lists_the_nearest_logged_names(project):
    sweep(project, "results: {sort: accuracy}")
    project.run()
    assert (
        "did you mean 'test/accuracy'?"
        in project.muster("results", "--sort", "accuracy", expect=2).stderr
    )
    assert "names 'accuracy', which no task has logged" in project.muster("results").stderr


def test_pick_and_commands_take_logged_names(project):
    program(project, EVENTS)
    project.campaign("""
        params: {lr: [2, 1, 3]}
        steps:
          train: {run: "python3 train.py {{lr}}"}
          test:
            needs: train
            over: []
            pick: {metric: val/loss, goal: min}
            run: echo {{train.lr}} {{train.val_loss}} {{train.test_accuracy}} > picked
    """)
    project.run()
    assert project.lines("picked") == ["1 0.4 0.9"]


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ("3, 2, 2.5, 2.5", "val/loss has not beaten 2 in 2 reports"),
        ("3, 2, float('nan')", "val/loss has become nan"),
    ],
)
def test_a_rule_stops_a_task_by_what_it_logs(project, values, reason):
    program(
        project,
        f"""
        log = EventFile(DIR)
        for step, value in enumerate([{values}]):
            log.add("val/loss", step, value)
        wait_for("never")
    """,
    )
    project.campaign("run: python3 train.py\nstop: {metric: val/loss, goal: min, patience: 2}")
    project.run()
    assert [(task["state"], task["reason"]) for task in project.tasks()] == [
        ("stopped", f"stopped early: {reason}")
    ]


def test_status_shows_a_running_tasks_values_and_names_one_that_is_nan(project):
    program(
        project,
        """
        log = EventFile(DIR)
        log.add("loss", 0, 1.5)
        log.add("loss", 1, float(sys.argv[1]))
        wait_for("end.go")
    """,
    )
    project.campaign(
        "params: {v: [0.5, nan]}\nrun: python3 train.py {{v}}\n"
        "metrics: {loss: {logged: loss, reduce: min}}"
    )
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(running=2)
    wait_until(lambda: metrics(project) == [{"loss": 0.5}, {"loss": 1.5}])
    wait_until(lambda: "task 2 (main v=nan): loss is nan" in project.muster("status").stdout)
    project.release("end")
    assert runner.wait() == 0


def test_a_logged_name_never_takes_the_place_of_a_parameter_or_a_column(project):
    program(project, 'for name in ("lr", "step", "id", "state"): EventFile(DIR).add(name, 5, 0.25)')
    project.campaign("params: {lr: [1, 2]}\nrun: python3 train.py {{lr}}")
    project.run()
    row = project.results()[1]
    assert (row["id"], row["step"], row["state"], row["lr"]) == (2, "main", "done", "2")
    assert [row[f"logged.{name}"] for name in ("lr", "step", "id", "state")] == [0.25] * 4


def test_a_name_that_only_some_tasks_log_is_missing_from_the_others(project):
    program(project, "for name in sys.argv[1]: EventFile(DIR).add(name, 0, 1)")
    project.campaign("params: {names: [a, ab]}\nrun: python3 train.py {{names}}")
    project.run()
    assert [row["b"] for row in project.results()] == [None, 1]
    assert "only some finished tasks of 'main' have logged 'b'" in project.muster("results").stderr


DATA = {
    "train.csv": "step,amount,fraud\n1,9839.6,0\n1,1864.2,0\n2,181,1\n",
    "sensors.csv": "epoch,temperature,error\n1735689600,21.5,0.1\n1735689660,21.6,0.1\n",
    "predictions.csv": "step,loss\n1,0.5\n2,0.25\n",
    "per_class.csv": "class,accuracy\ncat,0.9\ndog,0.8\n",
    "results.csv": "epoch,sample,loss\n3,0,0.5\n3,1,0.25\n",
    "eval.jsonl": '{"step": 9, "id": 1, "loss": 0.5}\n{"step": 9, "id": 2, "loss": 0.7}\n',
    "answers.jsonl": '{"text": "yes", "accuracy": 1}\n',
    "config.json": '{"lr": 0.1, "steps": 100}\n',
    "notes.txt": "step by step\n1 2 3\n",
    "cache.db": "not a database",
}


def test_data_in_a_tasks_folder_and_its_output_is_not_a_log(project):
    for name, text in DATA.items():
        project.write(f"data/{name}", text)
    project.write("other/metrics.csv", "step,loss\n1,2\n")
    project.campaign(
        "run: cp data/* {{dir}}; ln -s $PWD/other {{dir}}; cat data/config.json data/answers.jsonl"
    )
    assert "warning" not in project.run().stderr
    assert metrics(project) == [{}]


def test_file_names_a_log_that_does_not_look_like_one(project):
    project.write("a.dat", "x;y\n1;5\n2;7\n")
    project.campaign("""
        run: mkdir {{dir}}/2025 && cp a.dat {{dir}}/2025
        metrics: {y: {logged: y, file: "*/a.dat", reduce: sum}}
    """)
    project.run()
    assert metrics(project) == [{"y": 12}]


def test_a_damaged_record_costs_only_itself_and_is_reported(project):
    log = EventFile(project.path / "logs")
    records = [scalar("loss", step, step) for step in range(6)]
    log.write(
        b"".join(records[:2])
        + records[2][:-6]
        + b"xx"
        + records[2][-4:]
        + b"junk"
        + b"".join(records[3:])
    )
    project.campaign("run: cp logs/* {{dir}}")
    assert "has a damaged record at byte" in project.run().stderr
    assert [x for x, _ in curves(project)[1]["loss"]] == [0, 1, 3, 4, 5]
    assert "1 task has a log that was not read in full" in project.muster("results").stderr


ADD_ROW = 'add = lambda step, value: append(DIR / "log.csv", f"{step},{value}\\n")'
WRITERS = {
    "events": [
        'log = EventFile(DIR / f"version_{ATTEMPT}")',
        'add = lambda step, value: log.add("loss", step, value)',
    ],
    "appended": ['append(DIR / "log.csv", "epoch,loss\\n" * (ATTEMPT == 1))', ADD_ROW],
    "truncated": ['(DIR / "log.csv").write_text("epoch,loss\\n")', ADD_ROW],
    "printed": ['add = lambda step, value: print(json.dumps({"step": step, "loss": value}))'],
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("again_from", [0, 3])
def test_a_retry_replaces_the_steps_that_it_goes_over_again(project, writer, again_from):
    steps = f"range(5) if ATTEMPT == 1 else range({again_from}, 6)"
    loop = f"for step in {steps}: add(step, 10 * ATTEMPT + step)"
    program(project, "\n".join([*WRITERS[writer], loop, "sys.exit(ATTEMPT == 1)"]))
    project.campaign("run: python3 train.py\nretries: 1")
    project.run()
    expected = [(step, step + (10 if step < again_from else 20)) for step in range(6)]
    assert curves(project)[1] == {"loss": expected}


def test_a_retry_goes_on_where_the_step_starts_anew_in_each_epoch(project):
    program(
        project,
        """
        append(DIR / "log.csv", "epoch,step,loss\\n" * (ATTEMPT == 1))
        for epoch in range(2 * ATTEMPT - 2, 2 * ATTEMPT):
            append(DIR / "log.csv", f"{epoch},0,{epoch}\\n{epoch},50,{epoch}\\n")
        sys.exit(ATTEMPT == 1)
    """,
    )
    project.campaign("run: python3 train.py\nretries: 1")
    project.run()
    assert [value for _, value in curves(project)[1]["loss"]] == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_log_with_thousands_of_columns_is_read(project):
    names = [f"grad_norm/layers.{layer}.weight" for layer in range(3000)]
    project.write("metrics.csv", f"{','.join(names)},step\n" + ("0.5," * 3000 + "1\n") * 2)
    project.campaign("run: cp metrics.csv {{dir}}")
    project.run()
    assert metrics(project) == [dict.fromkeys(names, 0.5)]


def test_a_terminal_gets_the_logged_columns_that_fit_with_the_scores_first(project):
    row = {"step": 1} | {f"weight_norm_{layer}": 1 for layer in range(40)} | {"val_loss": 2}
    project.campaign(json.dumps({"run": ["echo", json.dumps(row)]}))
    project.run()
    on_terminal = ["script", "-qec", f"stty cols 80; {project.program} results", "/dev/null"]
    shown = subprocess.check_output(
        on_terminal,
        cwd=project.path,
        env=project.env | {"NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        text=True,
    )
    heading, _, note = shown.splitlines()
    assert heading.split()[3] == "val_loss" and 60 < len(heading) <= 80
    assert note.startswith("more was logged than fits")


def test_what_trainer_saves_at_the_end_adds_names_and_file_chooses_it(project):
    history = [{"step": 5, "epoch": 1, "eval_loss": 0.7}]
    project.write("out/trainer_state.json", json.dumps({"log_history": history}))
    for name in ("all", "eval"):
        project.write(
            f"out/{name}_results.json", json.dumps({"eval_loss": 0.4, "test_f1": 0.9}, indent=4)
        )
    project.campaign("run: cp out/* {{dir}}")
    project.run()
    assert metrics(project) == [{"eval_loss": 0.7, "test_f1": 0.9, "epoch": 1}]
    project.campaign("run: cp out/* {{dir}}\nmetrics: {a: {logged: eval_loss, file: eval_*.json}}")
    assert metrics(project) == [{"a": 0.4}]


def test_folds_keep_a_series_each(project):
    program(
        project,
        """
        for fold in range(2):
            EventFile(DIR / f"fold_{fold}").add("acc", 1, fold)
            EventFile(DIR / f"lightning_logs/version_{fold + 7}").add("loss", 1, fold)
    """,
    )
    project.campaign("run: python3 train.py")
    project.run()
    assert metrics(project) == [{"fold_0/acc": 0, "fold_1/acc": 1, "run1/loss": 0, "run2/loss": 1}]


def test_the_report_draws_curves_over_the_true_steps(project):
    sweep(project)
    project.run()
    project.muster("report", "--figures", "charts")
    [chart] = (project.path / "charts").glob("*curves*val*loss*.svg")
    assert ">step<" in chart.read_text() and ">30<" in chart.read_text()


def test_an_archive_keeps_the_curves_but_no_secret_in_a_binary_log(project):
    program(
        project,
        """
        EventFile(DIR / "a").add("loss", 3, 0.5)
        EventFile(DIR / "b").add("other", 3, 0.5)
        append(next((DIR / "b").iterdir()), os.environ["HF_TOKEN"])
        WandbFile(DIR).log({"wandb_loss": 1})
    """,
    )
    project.campaign("run: python3 train.py")
    project.env["HF_TOKEN"] = "hf_abcdefghijklmnop"
    project.run()
    project.muster("archive", "-o", "run.tar")
    assert b"hf_abcdefghijklmnop" not in (project.path / "run.tar").read_bytes()
    with tarfile.open(project.path / "run.tar") as archive:
        archive.extractall(project.path / "unpacked")
    assert curves(project, "unpacked/c") == {1: {"loss": [(3, 0.5)]}}
    assert (
        json.loads(project.muster("results", "unpacked/c", "--json").stdout)[0]["wandb_loss"] == 1
    )
