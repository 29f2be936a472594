"""Searches over a real model, and sweep files beside W&B's own client."""

import json

import pytest
import yaml
from sweeps import dry_run, write_sweep

VALUES = {
    "lr": 1e-5,
    "large": 1e22,
    "whole": 3.0,
    "number": 3,
    "text": "1e-5",
    "odd": "no: é😀 'a' \"b\"\n",
    "on": True,
    "off": False,
    "none": None,
    "sizes": [1, 2e-7, "a"],
    "a.b": {"c": None},
}
PARAMETERS = {name: {"value": value} for name, value in VALUES.items()}
NESTED = {"optim": {"parameters": {"beta": {"value": 0.9}}}}


def test_the_example_beats_its_start_and_tests_its_best_settings(project):
    campaign = "examples/digits/campaign.yaml"
    project.write(campaign, (project.path / campaign).read_text().replace("s: 30", "s: 10"))
    assert "warning" not in project.muster("run", campaign, "-j", 1).stderr
    start = project.results(campaign, "--steps", "train")[0]
    best = project.results(campaign, "--steps", "confirm")[:3]
    assert [row["seed"] for row in best] == ["10", "11", "12"]
    assert all(row["val_loss"] < start["val_loss"] and row["test_accuracy"] > 0.9 for row in best)


def test_the_example_sweep_is_steered_by_wandb_log(project):
    del project.env["WANDB_MODE"]
    sweep = "examples/digits/sweep.yaml"
    message = project.muster("run", sweep, "--samples", 4).stderr
    best = min(project.results(sweep), key=lambda row: row["val_loss"])
    assert f"lr={best['lr']} " in message.split("best")[-1]
    assert not (project.path / "examples/digits/wandb").exists()


def test_wandb_config_has_the_values_with_their_types(project):
    del project.env["WANDB_MODE"]
    project.write(
        "train.py",
        """
        import json, wandb
        wandb.init(dir=".", config={"lr": 1, "epochs": 2, "optim": {"beta": 0, "eps": 1}})
        json.dump(dict(wandb.config), open("config.json", "w"), sort_keys=True)
        wandb.log({"val": {"loss": 0.25}})
        """,
    )
    write_sweep(project, parameters=PARAMETERS | NESTED)
    project.muster("run", "sweep.yaml")
    expected = VALUES | {"epochs": 2, "optim": {"beta": 0.9, "eps": 1}}
    assert project.lines("config.json") == [json.dumps(expected, sort_keys=True)]
    assert project.results("sweep.yaml")[0]["val.loss"] == 0.25


@pytest.mark.parametrize(
    "macro",
    [
        *("args", "args_no_hyphens", "args_no_equals", "args_no_boolean_flags"),
        *("args_json", "args_append_hydra", "args_override_hydra"),
    ],
)
def test_a_macro_gives_what_wandbs_agent_makes_of_it(project, macro):
    from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

    sweep = {"method": "grid", "parameters": PARAMETERS, "command": ["run", f"${{{macro}}}"]}
    project.write("sweep.yaml", yaml.safe_dump(sweep, default_style="").replace("1e-5", "'1e-5'"))
    theirs = create_sweep_command_args({"args": dict(sorted(PARAMETERS.items()))})
    assert dry_run(project)[0]["argv"] == ["run", *theirs[macro]]
