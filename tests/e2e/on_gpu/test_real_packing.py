"""Packing, with NVIDIA's driver and PyTorch's own allocations and errors."""

import json
import shutil
import subprocess

import pytest
from harness import REPOSITORY, wait_until
from mishaps import exit_of


def first_card(project):
    return json.loads(project.muster("gpus", "--json").stdout)["gpus"][0]


def wait_for_file(project, name):
    wait_until((project.path / name).exists, name)


def wait_for_reason(project, words):
    def reasons():
        result = project.muster("status", "--json", expect=None)
        tasks = json.loads(result.stdout)["tasks"] if result.returncode == 0 else []
        return [task["reason"] for task in tasks if words in (task["reason"] or "")]

    return wait_until(reasons, words)[0]


@pytest.fixture
def stranger(project):
    command = "python3 work.py hold 4 touch settled wait-for stranger.go"
    process = subprocess.Popen(command.split(), cwd=project.path, env=project.env)
    wait_for_file(project, "settled")
    yield process
    project.release("stranger")
    process.wait()


def test_the_card_is_listed_as_nvidia_smi_lists_it(project, smi, stranger):
    card = first_card(project)
    assert card["name"] == smi("name")
    assert card["memory_total_mib"] == pytest.approx(int(smi("memory.total")), abs=1)
    assert card["memory_used_mib"] == pytest.approx(int(smi("memory.used")), abs=2)
    assert str(stranger.pid) in json.dumps(card["holders"])


def test_a_whole_card_task_waits_for_a_stranger_and_a_sharing_one_does_not(project, stranger):
    project.campaign(
        """
        steps:
          sharing: {gpu_memory: 4G, priority: 1, run: python3 work.py hold 2 touch shared}
          whole: {gpus: 1, run: python3 work.py hold 2}
        """
    )
    runner = project.start("run", "c.yaml")
    project.wait_for_counts(done=1, pending=1)
    wait_for_reason(project, str(stranger.pid))
    project.release("stranger")
    assert exit_of(runner) == 0


def test_a_task_that_asks_for_no_card_sees_none(project):
    project.campaign(
        """
        steps:
          none: {run: "python3 -c 'import torch; exit(torch.cuda.is_available())'"}
          one: {gpus: 1, run: "python3 -c 'import torch; exit(torch.cuda.device_count() != 1)'"}
        """
    )
    project.run()
    assert project.counts() == {"done": 2}


def test_running_out_of_memory_beside_another_task_is_retried(project, card_gib):
    most = card_gib * 0.6
    project.campaign(
        f"""
        steps:
          first: {{gpu_memory: 2G, run: python3 work.py hold {most} touch full wait-for first.go}}
          second: {{gpu_memory: 2G, run: python3 work.py wait-for full hold {most}}}
        """
    )
    runner = project.start("run", "c.yaml")
    wait_for_reason(project, "more room")
    project.release("first")
    assert exit_of(runner) == 0
    assert [task["attempts"] for task in project.tasks()] == [1, 2]


def test_a_task_that_is_larger_than_the_card_is_told_so(project, card_gib):
    project.campaign(f"steps: {{big: {{gpus: 1, run: python3 work.py hold {card_gib + 1}}}}}")
    assert "does not fit this card" in project.run(expect=1).stderr


def test_auto_packs_as_many_as_fit(project, card_gib):
    project.campaign(
        f"""
        params: {{n: {{range: [0, 7]}}}}
        steps:
          train:
            gpu_memory: auto
            run: |
              echo 1 >> changes
              python3 work.py hold {card_gib / 4} rest 4
              echo -1 >> changes
        """
    )
    project.run("-j", 7)
    changes = [int(line) for line in project.lines("changes")]
    assert max(sum(changes[:end]) for end in range(len(changes))) == 3
    assert {task["attempts"] for task in project.tasks()} == {1}


def test_auto_does_not_add_to_a_saturated_card(project):
    project.campaign(
        """
        params: {n: [1, 2, 3]}
        steps:
          train:
            gpu_memory: auto
            run: echo 1 >> changes; python3 work.py compute 12; echo -1 >> changes
        """
    )
    project.run("-j", 3)
    assert project.lines("changes") == ["1", "-1"] * 3


def test_the_example_finds_the_largest_batch(project, card_gib):
    for name in ("probe.py", "one_step.py"):
        shutil.copy(REPOSITORY / "examples/max_per_gpu" / name, project.path)
    probe = "python3 probe.py -- python3 one_step.py --pixels 512 --batch BATCH"  # 1 GiB a sample
    project.muster("run", "--gpus", 1, "--metric", r"fits=fits=(\d+)", "--", *probe.split())
    assert card_gib - 5 <= project.tasks()[0]["metrics"]["fits"] <= card_gib - 2
