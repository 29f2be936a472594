"""Tests that need Ray. They share one cluster, so they run one at a time."""

import os
import shutil

import pytest
from clusters import Ray
from harness import REPOSITORY
from ray_project import RayProject


@pytest.fixture(scope="session")
def ray():
    path = f"{REPOSITORY / 'build/ray/bin'}:{os.environ['PATH']}"
    if not shutil.which("ray", path=path):
        pytest.skip("Ray is not installed")
    cluster = Ray(env={"PATH": path})
    yield cluster
    cluster.stop()


@pytest.fixture
def project(tmp_path, ray):
    folder = tmp_path.resolve() / 'it\'s a "$lab"'
    folder.mkdir()
    project = RayProject(folder, ray)
    yield project
    project.close()
