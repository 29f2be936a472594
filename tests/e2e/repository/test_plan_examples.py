"""The two examples about batch plans, as far as they go without a cluster."""

import json
import re
import shlex

from example_files import TRAINER, copy_examples
from fake_gpus import Card
from gpu_scene import Scene
from harness import REPOSITORY


def test_the_probes_find_the_largest_batches_and_those_make_a_plan(project):
    copy_examples(project)
    scene = Scene(project, [Card("8G")] * 2)
    project.write("max_per_gpu/one_step.py", TRAINER)
    project.muster("run", "max_per_gpu/campaign.yaml", "-j", 2)

    table = "max_per_gpu/runs/max_per_gpu/datasets.csv"
    rows = [line.split(",") for line in project.lines(table)[1:]]
    sources = [line.split(",") for line in project.lines("max_per_gpu/sources.csv")[1:]]
    assert rows == [[name, size, str(7 * 1024 // int(pixels))] for name, size, pixels in sources]
    assert len(scene.gpus.events("oom")) >= len(sources)
    project.muster("plan", table, "--batch", 512, "--epochs", 3)


def test_a_trainer_that_is_broken_is_not_taken_for_one_out_of_memory(project):
    copy_examples(project)
    Scene(project, [Card()])
    project.write("max_per_gpu/one_step.py", "import no_such_module\n")
    result = project.muster("run", "max_per_gpu/campaign.yaml", expect=1)
    assert "not for lack of memory" in result.stderr


def test_the_multitask_plan_is_what_its_command_gives_and_makes_one_job(project):
    copy_examples(project)
    folder = project.path / "multitask"
    command = re.search(r"muster (plan .*) > plan.csv", (folder / "campaign.yaml").read_text())
    exported = project.muster(*shlex.split(command[1]), cwd=folder).stdout
    assert exported == (folder / "plan.csv").read_text()

    planned = project.muster("run", "campaign.yaml", "--dry-run", "--json", cwd=folder)
    (task,) = json.loads(planned.stdout)["tasks"]
    datasets = json.loads(task["params"]["plan.datasets"])
    assert sum(row["gpus"] for row in datasets) == int(task["params"]["plan.nodes"]) * task["gpus"]


def test_the_manual_shows_what_is_really_printed(project):
    manual = (REPOSITORY / "docs/planning.md").read_text(encoding="utf-8")
    sessions = re.findall(r"^\$ muster (plan .*?)\n(.*?)^```", manual, re.M | re.S)
    assert len(sessions) == 2
    for command, shown in sessions:
        folder = REPOSITORY / "examples/multitask"
        result = project.muster(*shlex.split(command), cwd=folder, expect=None)
        assert result.stdout + result.stderr == shown
