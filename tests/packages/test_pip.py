"""Installs with pip and pipx, from the wheel and from a git URL, and runs the demo."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from harness import REPOSITORY
from installing import output_of
from packaged import PACKAGES, run_demo

CHECKERS = REPOSITORY / "build/wheel-checkers/bin"

READ_DEMO = """
import json, muster
run = muster.run("spirals/campaign.yaml")
rates = [row["lr"] for row in muster.results(run, steps="average")]
print(json.dumps([str(muster.program()), rates]))
"""


@pytest.fixture
def wheel():
    (wheel,) = PACKAGES.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """Of the files as they are now. It names a commit, since pip keeps the wheel of one."""
    folder = tmp_path_factory.mktemp("repository")
    output_of("git", "init", "--bare", folder)
    git = ["git", f"--git-dir={folder}", f"--work-tree={REPOSITORY}"]
    output_of(*git, "add", "--all", cwd=REPOSITORY)
    output_of(
        *git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All"
    )
    return f"git+file://{folder}@{output_of(*git, 'rev-parse', 'HEAD').strip()}"


def call(project, *command, **options):
    return output_of(*command, cwd=project.path, env=project.env, **options)


def make_venv(project):
    """It is never activated."""
    call(project, sys.executable, "-m", "venv", "venv")
    return project.path / "venv"


def pipx_install(project, source):
    """Gives the environment that pipx has made."""
    project.env |= {
        "HOME": str(project.path),
        "XDG_DATA_HOME": str(project.path / "share"),
        "PIPX_HOME": str(project.path / "pipx"),
        "PIPX_BIN_DIR": str(project.path / "bin"),
        "PIPX_MAN_DIR": str(project.path / "man"),
    }
    call(project, CHECKERS / "pipx", "install", "--python", sys.executable, source)
    assert (project.path / "man/man1/muster.1").is_file()
    return project.path / "pipx/venvs/muster-cli"


def check_installation(project, prefix, python, command=None):
    project.program = str(command or prefix / "bin/muster")
    assert Path(project.program).read_bytes().startswith(b"\x7fELF")
    run_demo(project, prefix)

    project.write("other/muster", "#!/bin/sh\nexit 9").chmod(0o755)
    project.env["PATH"] = f"{project.path}/other:{project.env['PATH']}"
    program, rates = json.loads(call(project, python, "-c", READ_DEMO))
    assert program == str(prefix / "bin/muster")
    assert rates == [0.003, 0.03, 0.3]


def test_pip_installs_the_wheel(project, wheel):
    venv = make_venv(project)
    call(project, venv / "bin/pip", "install", "--no-index", wheel)
    check_installation(project, venv, venv / "bin/python")
    project.muster("init")
    assert project.lines("campaign.yaml")[0].endswith(f"={venv}/share/muster/campaign.schema.json")

    call(project, venv / "bin/pip", "uninstall", "--yes", "muster-cli")
    assert [path for path in venv.rglob("*") if path.is_file() and "muster" in str(path)] == []


@pytest.mark.parametrize(
    ("option", "variable"), [("--user", "PYTHONUSERBASE"), ("--target=local", "PYTHONPATH")]
)
def test_pip_installs_the_wheel_elsewhere(project, wheel, option, variable):
    call(project, sys.executable, "-m", "venv", "--system-site-packages", "venv")
    python = project.path / "venv/bin/python"
    project.env[variable] = str(project.path / "local")
    call(project, python, "-m", "pip", "install", "--no-index", option, wheel)
    check_installation(project, project.path / "local", python)


def test_pipx_installs_the_wheel(project, wheel):
    venv = pipx_install(project, wheel)
    check_installation(project, venv, venv / "bin/python", project.path / "bin/muster")


def test_the_wheel_is_what_its_name_says(project, wheel):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(project.path)
    (program,) = project.path.glob("*.data/scripts/muster")
    assert (
        program.read_bytes()
        == next(REPOSITORY.glob("build-portable/stage/deb/*/bin/muster")).read_bytes()
    )
    program.chmod(0o755)
    version = output_of(program, "--version").split()[1]
    assert wheel.name == f"muster_cli-{version}-py3-none-manylinux_2_28_x86_64.whl"
    verdict = output_of(CHECKERS / "auditwheel", "show", wheel)
    assert int(re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_x86_64"', verdict)[1]) <= 28

    (about,) = project.path.glob("*.dist-info")
    assert "Requires-Dist" not in (about / "METADATA").read_text()
    assert (project.path / "muster/py.typed").is_file()
    assert (about / "licenses/LICENSE").is_file()
    assert {"cpp-httplib", "libyaml", "zlib1g"} <= set(os.listdir(about / "licenses/third-party"))


def test_pip_and_pipx_install_from_git(project, git_url):
    project.env |= {
        "MUSTER_OPTIMISE": "-O0",
        "PIP_CACHE_DIR": str(project.path / "pip-cache"),
        "CCACHE_DISABLE": "1",
    }
    project.env.pop("PIP_NO_CACHE_DIR", None)
    venv = make_venv(project)
    call(project, venv / "bin/pip", "install", git_url, timeout=None)
    check_installation(project, venv, venv / "bin/python")

    (project.path / "spirals").rename(project.path / "earlier")
    project.env["CXX"] = "false"  # pipx must take the wheel that pip has kept.
    venv = pipx_install(project, f"muster-cli @ {git_url}")
    check_installation(project, venv, venv / "bin/python", project.path / "bin/muster")


def test_a_build_that_lacks_a_library_says_what_to_install(project, git_url):
    pip = [make_venv(project) / "bin/pip", "install", git_url]
    hidden = {
        "PKG_CONFIG_LIBDIR": str(project.path),
        "CMAKE_ARGS": "-DPKG_CONFIG_USE_CMAKE_PREFIX_PATH=OFF",
    }
    result = subprocess.run(pip, env=project.env | hidden, capture_output=True, text=True)
    assert result.returncode != 0
    named = set(re.search(r"sudo apt install (.*)", result.stderr)[1].split())
    listed = re.search(r"build_packages=\(([^)]*)\)", (REPOSITORY / "dev").read_text())[1]
    fetched_or_needless = {"ccache", "cmake", "ninja-build", "libgmock-dev", "libgtest-dev"}
    assert named == set(listed.split()) - fetched_or_needless
