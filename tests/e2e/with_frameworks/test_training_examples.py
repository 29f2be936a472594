"""The examples that take a framework, and pipelines around them."""

import re
from pathlib import Path

import own_readers
import pytest
from logged import assert_same_series, curves
from manual import blocks_of


def test_the_readmes_sweep_gives_its_table(project):
    def numbers(table):
        return [float(number) for number in re.findall(r"\d\.\d+", table)]

    project.write("examples/digits/grid.yaml", blocks_of("README.md", "yaml")[0])
    project.muster("run", "examples/digits/grid.yaml", "-p", "lr=1e-2")
    options = ["--pivot", "width", "--columns", "val_accuracy"]
    table = project.muster("results", "examples/digits/grid.yaml", *options).stdout
    assert numbers(table) == pytest.approx(
        numbers(blocks_of("README.md", "text")[0])[-6:], abs=0.01
    )


def test_the_lightning_example_stops_by_patience_and_tests_the_best(project):
    campaign = "examples/lightning/campaign.yaml"
    assert "warning" not in project.muster("run", campaign, "-j", 2).stderr
    *trainings, test = project.results(campaign)
    assert [row["state"] for row in trainings] == ["stopped", "stopped"]
    assert test["test_acc"] > 0.7

    found = curves(project, campaign, "--steps", "train")
    logs = project.path.glob("examples/lightning/lightning_logs/*/*tfevents*")
    logged = [own_readers.tensorboard([path]) for path in logs]
    for row in trainings:
        ours = found[row["id"]]
        [theirs] = [
            log
            for log in logged
            if log["val_loss"] and log["val_loss"][0][1] == pytest.approx(ours["val_loss"][0][1])
        ]
        assert_same_series(ours, theirs, 1e-7)
    best = min(trainings, key=lambda row: row["val_loss"])
    assert f"{best['dir']}/last.ckpt" in project.tasks(campaign)[-1]["argv"][-1]


def test_a_follower_of_last_ckpt_feeds_patience(project):
    project.campaign("""
        cwd: examples/lightning
        steps:
          train:
            run: python train.py --lr 0.1 --epochs 100000 --out {{dir}}
            stop: {metric: score.test_loss, goal: min, patience: 1, min_delta: 1}
          score:
            follow: {step: train, files: last.ckpt, only: latest}
            run: python train.py --test {{file}}
    """)
    project.run("-j", 2)
    training, *scores = project.results()
    assert training["state"] == "stopped" and "test_loss" not in training
    assert len(scores) >= 2 and all(
        row["test_acc"] > 0.5 and "val_loss" not in row for row in scores
    )


def test_the_transformers_example_tests_each_checkpoint_that_trainer_removes(project):
    campaign = "examples/transformers/campaign.yaml"
    assert "warning" not in project.muster("run", campaign, "-p", "lr=3e-3", "-j", 2).stderr
    training, *tests = project.results(campaign)
    assert [path.name for path in Path(training["dir"]).glob("checkpoint-*")] == ["checkpoint-96"]
    assert [row["file"] for row in tests] == ["checkpoint-32", "checkpoint-64", "checkpoint-96"]
    assert len({row["test_loss"] for row in tests}) == 3 and all("loss" not in row for row in tests)

    expected = own_readers.trainer(Path(training["dir"], "checkpoint-96/trainer_state.json"))
    found = curves(project, campaign)[training["id"]]
    names = ("loss", "eval_loss", "eval_accuracy")
    assert_same_series(
        {name: found[name] for name in names}, {name: expected[name] for name in names}
    )
