"""Mistakes in asking for workers. None of them reaches a cluster."""

import pytest


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--workers 2", "none is chosen"),
        ("--on slurm --workers many", "number of workers"),
        ("--on slurm --workers 99999999", "10,000 workers at most"),
        ("--on slurm --workers 2 --bundle 5", "--bundle does not go with workers"),
        ("--on slurm --per-worker cpus=2", "add --workers N"),
        ("--on slurm --workers 2 --per-worker 8", "cpus=32,gpus=4"),
        ("--on slurm --workers 2 --per-worker cpu=8", "did you mean 'cpus'"),
        ("--on slurm --workers 2 --per-worker time=0s", "zero"),
    ],
)
def test_on_the_command_line(project, options, words):
    project.campaign("run: 'true'")
    assert words in project.run(*options.split(), expect=2).stderr
    assert not (project.path / "runs").exists()


def test_in_the_config_file(project):
    project.campaign("run: 'true'")
    project.write(".config/muster/config.yaml", "slurm:\n  workers: 2\n  per_worker: {gpu: 1}")
    printed = project.run(expect=2).stderr
    assert "config.yaml:3:" in printed
    assert "did you mean 'gpus'" in printed


def test_in_a_campaign(project):
    project.campaign("run: 'true'\nslurm: {workers: 2}")
    assert "pass --workers" in project.run(expect=2).stderr
