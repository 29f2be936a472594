import shutil
from pathlib import Path

import pytest
from harness import REPOSITORY


@pytest.fixture
def project(project):
    shutil.copytree(Path(__file__).with_name("programs"), project.path, dirs_exist_ok=True)
    shutil.copytree(
        REPOSITORY / "examples", project.path / "examples", ignore=shutil.ignore_patterns("runs")
    )
    project.env |= {
        "HOME": str(project.path / ".home"),
        "HF_HUB_OFFLINE": "1",
        "KERAS_BACKEND": "torch",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_MODE": "offline",
    }
    return project
