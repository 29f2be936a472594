"""Muster's declarations of NVML's types, and the fake driver's, agree with NVIDIA's header."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import REPOSITORY


def find_header():
    if folder := os.environ.get("NVML_INCLUDE"):
        header = Path(folder) / "nvml.h"
        assert header.is_file(), f"NVML_INCLUDE is set, but there is no {header}"
        return header
    places = [
        *sorted(REPOSITORY.glob("build/nvml/**/nvml.h")),
        Path("/usr/local/cuda/include/nvml.h"),
    ]
    return next((header for header in places if header.is_file()), None)


def test_layouts_and_constants_agree_with_the_real_header():
    header = find_header()
    if header is None:
        pytest.skip("NVIDIA's nvml.h was not found; set NVML_INCLUDE to the folder that holds it")
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    source = REPOSITORY / "tests/tools/fake_gpu/check_layouts.cpp"
    flags = ["-std=c++20", "-fsyntax-only", "-DREQUIRE_NVML_H", "-isystem", header.parent]
    result = subprocess.run([*compiler, *flags, source], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
