"""What the tests of help and of installing share."""

import re
import shutil
import subprocess

import pytest
from harness import BUILD, PATIENCE


def output_of(*command, **options):
    options = {"stdin": subprocess.DEVNULL, "timeout": PATIENCE, **options}
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}:\n{result.stdout}{result.stderr}"
    return result.stdout


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def install(project):
    """Gives the prefix. From now on, `muster` is the installed one."""
    prefix = project.path / "prefix"
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    project.program = str(prefix / "bin/muster")
    project.env |= {"PATH": f"{prefix}/bin:{project.env['PATH']}", "HOME": str(project.path)}
    return prefix


def commands_of(project):
    return re.findall(r"^  (\w+)  ", project.muster("--help").stdout, re.MULTILINE)


def options_in(help_text):
    return re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_text, re.MULTILINE)


def examples_in(help_text):
    lines = help_text.partition("\nExamples:\n")[2].splitlines()
    return [line.strip() for line in lines if not line.startswith("  #")]
