"""What no card could give is refused before anything runs, with the reason."""

import pytest
from fake_gpus import Card
from gpu_scene import ONE_CARD, TWO_CARDS, Scene, sweep


def refusal(project, *args, **options):
    message = project.run(*args, expect=2, **options).stderr
    assert not (project.path / "runs").exists()
    return message


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        ("gpus: 3", "it asks for 3 GPUs, and the run has 2"),
        ("gpu_memory: 30G", "30 GiB of GPU memory, and no card has more than 24 GiB"),
    ],
)
def test_a_bad_request_is_refused_at_its_line(project, ask, words):
    Scene(project, TWO_CARDS)
    sweep(project, 1, ask)
    message = refusal(project)
    assert "c.yaml:3:" in message
    assert words in message


@pytest.mark.parametrize(("flag", "value"), [("--gpus", "1.5"), ("--gpu-memory", "lots")])
def test_a_bad_flag_is_refused(project, flag, value):
    Scene(project, ONE_CARD)
    assert f"'{value}'" in project.muster("run", flag, value, "--", "true", expect=2).stderr


@pytest.mark.parametrize(
    ("devices", "words"),
    [("2", "choose among 0, 1"), ("0,0", "repeats a GPU"), ("first", "not a GPU's number or UUID")],
)
def test_bad_devices_are_refused(project, devices, words):
    Scene(project, TWO_CARDS)
    sweep(project, 1, "gpus: 1")
    assert words in refusal(project, "--devices", devices)


def test_devices_cannot_reach_outside_the_inherited_pool(project):
    Scene(project, TWO_CARDS)
    sweep(project, 1, "gpus: 1")
    message = refusal(project, "--devices", "0", env={"CUDA_VISIBLE_DEVICES": "1"})
    assert "GPU '0' is not in CUDA_VISIBLE_DEVICES=1" in message


def test_a_task_cannot_have_several_mig_slices(project):
    Scene(project, [Card("40G", slices=["20G", "20G"])])
    sweep(project, 1, "gpus: 2")
    assert "cannot use several MIG slices" in refusal(project)


@pytest.mark.parametrize(
    ("cards", "init_error", "env", "why"),
    [
        (ONE_CARD, 9, {}, "NVIDIA's driver does not start"),
        ([], 0, {}, "NVIDIA's driver finds no usable GPU"),
        (ONE_CARD, 0, {"CUDA_VISIBLE_DEVICES": ""}, "CUDA_VISIBLE_DEVICES is empty"),
    ],
)
def test_a_gpu_task_without_a_gpu_is_an_error_that_says_why(project, cards, init_error, env, why):
    Scene(project, cards, init_error=init_error)
    sweep(project, 1, "gpus: 0.5")
    assert f"it asks for a GPU, and there is none: {why}" in refusal(project, env=env)


def test_a_dry_run_without_a_gpu_only_warns_and_makes_no_run(project):
    Scene(project, [])
    sweep(project, 2, "gpus: 1/4, gpu_memory: 2G")
    message = project.run("--dry-run").stderr
    assert "warning: a task of 'main' can never start: it asks for a GPU" in message
    assert [(t["gpus"], t["gpu_memory_mb"]) for t in project.planned()] == [(0.25, 2048)] * 2
    assert not (project.path / "runs").exists()


def test_looking_at_the_cards_writes_nothing(project):
    scene = Scene(project, ONE_CARD)
    project.campaign("gpu_memory: auto\nrun: gpu_task alloc 1G")
    scene.run("--dry-run")
    project.muster("gpus")
    assert {path.name for path in project.path.iterdir()} == {"c.yaml", "gpus"}
