"""What is asked of a container runtime. on_clusters/test_containers.py runs a real one."""

import shutil

import pytest


@pytest.fixture
def bare(project):
    """No runtime is on its PATH."""
    (project.path / "bin").mkdir()
    (project.path / "bin/sleep").symlink_to(shutil.which("sleep"))
    project.env["PATH"] = str(project.path / "bin")
    return project


def test_with_no_runtime_nothing_runs_and_the_way_out_is_named(bare):
    bare.campaign("image: python:3.12\nrun: echo >ran")
    result = bare.run(expect=2)
    assert "c.yaml:1:8: error: there is no container runtime" in result.stderr
    assert "--no-container" in result.stderr
    assert "no container runtime" in bare.run("--dry-run").stderr
    bare.run("--no-container")
    assert bare.lines("ran") == [""]


def test_a_missing_image_file_is_reported(bare):
    bare.campaign("image: missing.sif\nrun: 'true'")
    assert "the image 'missing.sif' does not exist" in bare.run(expect=2).stderr


def test_another_image_makes_a_task_stale(bare):
    bare.campaign("image: python:3.12\nrun: 'true'")
    bare.run("--no-container")
    bare.campaign("image: python:3.13\nrun: 'true'")
    assert bare.tasks()[0]["stale"]


def test_podman_is_given_the_task_and_told_to_remove_its_container(bare):
    """This program only notes its arguments."""
    bare.write("bin/podman", '#!/bin/sh\necho "$*" >>calls').chmod(0o755)
    bare.campaign("image: docker://python:3.12\ngpus: 1\nenv: {KEY: secret}\nrun: [python, a b]")
    bare.run("--devices", 2)
    start, removal = bare.lines("calls")
    assert start.endswith("-- python:3.12 python a b")
    for word in ("--device=nvidia.com/gpu=2", f"--volume={bare.path}:{bare.path}", "--env=KEY"):
        assert word in start.split()
    assert "secret" not in start
    assert f"--name={removal.removeprefix('rm --force ')}" in start.split()
