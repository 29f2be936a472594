"""Drives `muster jube`, and JUBE itself as the reference."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from harness import PATIENCE, REPOSITORY

CORPUS = REPOSITORY.parent / "shared" / "corpus"
JUBE = shutil.which("jube", path="/usr/bin")
EXAMPLES = Path("/usr/share/doc/jube/examples")

# JUBE imports distutils, and spends half of a short run on loading the copy in setuptools.
HAS_DISTUTILS = Path(sysconfig.get_path("stdlib"), "distutils/version.py").exists()
QUICK_START = {"SETUPTOOLS_USE_DISTUTILS": "stdlib"} if HAS_DISTUTILS else {}

needs_jube = pytest.mark.skipif(not JUBE, reason="Debian's package 'jube' is not installed")
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")


def real_jube(project, *args, cwd=None):
    """Gives what it prints."""
    result = subprocess.run(
        [JUBE, *map(str, args)],
        cwd=cwd or project.path,
        env={**project.env, **QUICK_START},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def jube(project, *args, **options):
    return project.muster("jube", *args, **options).stdout


def define(project, text):
    """Writes b.yaml, whose runs go to out/."""
    path = project.write("b.yaml", text)
    path.write_text("name: b\noutpath: out\n" + path.read_text())


def run(project, text, *args, **options):
    define(project, text)
    return project.muster("jube", "run", "b.yaml", *args, **options)


def status(project):
    return jube(project, "status", "out").strip()


def work(project, workpackage, run_id=0):
    (folder,) = project.path.glob(f"out/{run_id:06}/{workpackage:06}_*")
    return folder / "work"


def outputs(run_dir):
    """What each workpackage and each shared folder has in its stdout, by folder."""
    files = sorted([*run_dir.glob("*/work/stdout"), *run_dir.glob("*/stdout")])
    return {file.relative_to(run_dir).parts[0]: file.read_text() for file in files}


def printed(project, run_id=0):
    return [text.rstrip("\n") for text in outputs(project.path / f"out/{run_id:06}").values()]
