"""These tests take a machine whose first card is idle and has 16 GiB or more, and PyTorch."""

import shutil
import subprocess
from pathlib import Path

import pytest


def ask_nvidia_smi(field):
    query = ["nvidia-smi", "--id=0", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return subprocess.check_output(query, text=True).strip()


@pytest.fixture
def smi():
    return ask_nvidia_smi


@pytest.fixture
def card_gib():
    return int(ask_nvidia_smi("memory.total")) / 1024


@pytest.fixture(autouse=True)
def on_first_card(project):
    shutil.copy(Path(__file__).with_name("work.py"), project.path)
    project.env["CUDA_VISIBLE_DEVICES"] = "0"
    project.env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
