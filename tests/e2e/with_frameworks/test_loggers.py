"""Small real trainings, two at a time in one folder, beside what their frameworks read back."""

import json
import re
from pathlib import Path

import own_readers
import pytest
from logged import assert_same_series, curves

FLOAT32 = 1e-7


def sweep(project, *command, params="lr=0.1,0.01", **options):
    """Gives each task's learning rate, what it printed after "run:", and its series."""
    stderr = project.muster("run", "-p", params, "-j", 2, "--", *command, **options).stderr
    assert "warning" not in stderr
    found = curves(project)
    for task in project.tasks():
        said = re.search(r"^run: (.*)", Path(task["dir"], "stdout.log").read_text(), re.MULTILINE)
        yield next(iter(task["params"].values())), said and said[1], found[task["id"]]


def lightning(project, logger, **options):
    return sweep(
        project,
        "python",
        "lightning_loggers.py",
        "{{muster.flags}}",
        f"--logger={logger}",
        **options,
    )


def wandb_file(project, run):
    [path] = project.path.glob(f"wandb/offline-run-*/run-{run}.wandb")
    return path


def test_lightning_with_its_csv_logger(project):
    for lr, _, found in lightning(project, "csv"):
        assert_same_series(
            found, own_readers.lightning_csv(project.path / f"logs/lr{lr}/version_0/metrics.csv")
        )
        assert len(found["val/loss"]) == 6


def test_lightning_with_wandb_has_the_trainers_steps(project):
    for _, run, found in lightning(project, "wandb"):
        rows = own_readers.wandb_history(wandb_file(project, run))
        rows = [{name: value for name, value in row.items() if name[0] != "_"} for row in rows]
        del found["trainer/global_step"]
        assert_same_series(found, own_readers.by_step(rows, "trainer/global_step"))
        assert [step for step, _ in found["val/loss"]] == [7, 15, 23, 31, 39, 47]


def test_lightning_with_mlflows_files(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    project.env["MLFLOW_ALLOW_FILE_STORE"] = "true"
    from mlflow import MlflowClient

    # Two programs that both find no such experiment would each make one.
    uri = f"file:{project.path}/mlruns"
    MlflowClient(uri).create_experiment("lightning_logs")
    for _, run, found in lightning(project, "mlflow"):
        assert_same_series(found, own_readers.mlflow(uri, run))


def test_mlflow_with_its_default_database(project):
    from mlflow import MlflowClient

    # Two programs cannot both create its tables.
    uri = f"sqlite:///{project.path}/mlflow.db"
    MlflowClient(uri).search_experiments()
    for _, run, found in sweep(project, "python", "mlflow_loop.py", "{{lr}}"):
        assert_same_series(found, own_readers.mlflow(uri, run))
        assert len(found["train/loss"]) == 10


def test_mlflow_with_a_database_in_the_tasks_folder(project):
    project.campaign('cwd: "{{dir}}"\nrun: python {{muster.campaign_dir}}/mlflow_loop.py 0.1')
    project.run()
    folder = Path(project.tasks()[0]["dir"])
    run = re.search(r"^run: (.*)", (folder / "stdout.log").read_text(), re.MULTILINE)[1]
    assert_same_series(curves(project)[1], own_readers.mlflow(f"sqlite:///{folder}/mlflow.db", run))


def test_wandb_in_a_loop_of_ones_own(project):
    for lr, run, found in sweep(project, "python", "wandb_loop.py", "{{muster.flags}}"):
        rows = own_readers.wandb_history(wandb_file(project, run))
        expected = {
            name: [(row["_step"], row[name]) for row in rows] for name in ("loss", "val.loss")
        }
        assert found.pop("final_weight")[0][1] == pytest.approx((1 - 2 * float(lr)) ** 20)
        assert_same_series(found, expected)


def test_a_rule_stops_a_training_by_what_it_logs_to_wandb(project):
    project.campaign("""
        run: python wandb_loop.py --lr 0.1 --epochs 1000000
        stop: {metric: val.loss, goal: min, patience: 3}
    """)
    project.run()
    assert project.counts() == {"stopped": 1}


def test_hydra_with_tensorboards_default_folder(project):
    for _, pid, found in sweep(
        project,
        "python",
        "hydra_tensorboard.py",
        "{{muster.overrides}}",
        params="optim.lr=0.1,0.01",
    ):
        assert_same_series(
            found, own_readers.tensorboard(project.path.glob(f"runs/*/*tfevents*.{pid}.0")), FLOAT32
        )
        assert sorted(found) == ["tensor", "train/loss"]


def test_torchrun_with_one_folder_for_all_tasks(project):
    command = [
        "torchrun",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
        "distributed.py",
        "{{lr}}",
    ]
    for _, pid, found in sweep(project, *command, env={"GLOO_SOCKET_IFNAME": "lo"}):
        assert_same_series(
            found, own_readers.tensorboard(project.path.glob(f"tb/*.{pid}.0")), FLOAT32
        )
        assert len(found["loss"]) == 8


def test_keras_with_its_csv_logger(project):
    for _, history, found in sweep(project, "python", "keras_csv.py", "{{lr}}"):
        assert_same_series(
            found, {name: list(enumerate(values)) for name, values in json.loads(history).items()}
        )


def test_trainer_with_an_output_folder_of_its_own_choice(project):
    command = [
        "python",
        "examples/transformers/train.py",
        "{{muster.flags}}",
        "--output_dir=out/{{lr}}",
    ]
    for lr, _, found in sweep(project, *command, params="lr=3e-3,3e-4"):
        expected = own_readers.trainer(project.path / f"out/{lr}/checkpoint-96/trainer_state.json")
        # The summary of a training comes after its last checkpoint, and so is only printed.
        summary = {name: found.pop(name) for name in list(found) if name.startswith("train_")}
        assert [step for step, _ in summary["train_loss"]] == [96]
        assert found["epoch"].pop() == (96, 3)
        assert_same_series(found, expected)
