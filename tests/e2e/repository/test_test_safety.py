"""The tests cannot reach the rest of the machine, and CI cannot pass by skipping them."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import REPOSITORY
from mishaps import skip_unless_allowed

ISOLATED = REPOSITORY / "tests/isolated"
# Root, in a namespace that is not one of tests/isolated.
AS_PLAIN_ROOT = ["env", "-u", "ISOLATED", "unshare", "-rpf", "--mount-proc"]


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_an_isolated_command_sees_no_other_process_and_leaves_none(project):
    skip_unless_allowed([*AS_PLAIN_ROOT, "true"], "a process namespace")
    script = "setsid -f sleep 1000 >/dev/null 2>&1; cat /proc/1/comm; exit 7"
    result = call(ISOLATED, "sh", "-c", script, env=project.env)
    assert (result.returncode, result.stdout) == (7, "tini\n")
    assert project.processes() == []


def test_an_offline_command_has_no_network_but_loopback():
    skip_unless_allowed([*AS_PLAIN_ROOT, "--net", "true"], "a network namespace")
    result = call(ISOLATED, "--offline", "ip", "-brief", "link", "show", "up")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["lo"]


def test_without_a_namespace_the_command_still_runs(project):
    project.write("bin/unshare", "#!/bin/sh\necho not permitted >&2; exit 1").chmod(0o755)
    result = call(ISOLATED, "echo", "ran", env={"PATH": f"{project.path}/bin:/usr/bin:/bin"})
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert "without a process namespace: not permitted" in result.stderr


@pytest.mark.parametrize("cluster", ["slurm", "htcondor", "gridengine"])
def test_root_cannot_start_a_cluster_without_isolation(tmp_path, cluster):
    skip_unless_allowed([*AS_PLAIN_ROOT, "true"], "a process namespace")
    result = call(*AS_PLAIN_ROOT, REPOSITORY / "tests/clusters" / cluster, "start", tmp_path / "c")
    assert result.returncode == 1
    assert "tests/isolated" in result.stderr
    assert not (tmp_path / "c").exists()


def test_ray_does_not_start_where_there_is_a_network(project):
    links = "#!/bin/sh\necho '1: lo: <UP>'; echo '2: eth0: <UP>'"
    project.write("bin/ip", links).chmod(0o755)
    script, env = REPOSITORY / "tests/clusters/ray", {"PATH": f"{project.path}/bin:/usr/bin:/bin"}
    result = call(script, "start", project.path / "c", env=env)
    assert (result.returncode, "--offline" in result.stderr) == (1, True)
    assert not (project.path / "c").exists()


@pytest.mark.parametrize(
    ("text", "passes_in_ci"),
    [
        ("def test(): pytest.skip('tmux is not installed')", False),
        ("@pytest.mark.skipif(True, reason='needs pdflatex')\ndef test(): pass", False),
        ("pytest.importorskip('no_such_module')", False),
        ("def test(): pytest.skip('../shared/corpus is absent')", True),
    ],
)
def test_under_ci_only_a_skip_that_it_cannot_help_passes(project, text, passes_in_ci):
    shutil.copy(REPOSITORY / "tests/conftest.py", project.path)
    project.write("test_one.py", f"import pytest\n{text}\n")
    project.write("test_other.py", "def test(): pass")

    def passes(ci):
        env = {**os.environ, "CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return call(sys.executable, "-m", "pytest", cwd=project.path, env=env).returncode == 0

    assert passes("")
    assert passes("true") == passes_in_ci
