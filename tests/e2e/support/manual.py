"""Reads the manual's commands, and runs them as a reader would."""

import re
import subprocess
import sys

from harness import PATIENCE, REPOSITORY
from serving import try_serving

PAGES = {
    path.name: path for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n", re.MULTILINE | re.DOTALL)

# Commands that build or install, by how they start, and what runs them: a line of CI, or a test.
PACKAGE_TESTS = "tests/packages/test_packages.py"
PIP_TESTS = "tests/packages/test_pip.py"
MANUAL_TESTS = "tests/e2e/repository/test_manual.py"
ELSEWHERE = {
    "./dev demo": "./dev demo",
    "./dev test": "./dev test",
    "./dev build": "./dev demo",  # Its first step.
    "pip install ": f"{PIP_TESTS}::test_pip_installs_the_wheel",
    "pipx install ": f"{PIP_TESTS}::test_pipx_installs_the_wheel",
    "tar xf muster-": f"{PACKAGE_TESTS}::test_the_tarball_runs_the_demo_on_the_old_glibc",
    "sudo apt install": f"{PACKAGE_TESTS}::test_the_deb_runs_the_demo",
    "cmake ": f"{MANUAL_TESTS}::test_the_builds_from_source_work",
    "micromamba ": f"{MANUAL_TESTS}::test_the_builds_from_source_work",
}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks_of(page, language):
    return [text for found, text in FENCED.findall(text_of(page)) if found == language]


def commands_in(block):
    """A command goes on after a backslash, and while a quote is open. Comments are left out."""
    word = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"\n#]|(?<=\S)\#"""
    found = re.findall(rf"((?:{word})*)(?:#[^\n]*)?\n", block, re.DOTALL)
    return [command.strip() for command in found if command.strip()]


def sessions_of(page):
    """The commands of each sh block."""
    return [commands_in(block) for block in blocks_of(page, "sh")]


def is_elsewhere(command):
    return command.startswith(tuple(ELSEWHERE))


def cluster_of(command):
    found = re.search(r"--on (slurm|htcondor|gridengine|ray)", command)
    return found[1] if found and "--dry-run" not in command else None


class Reader:
    """Types commands in a project, which stands for both the reader's home and the checkout."""

    def __init__(self, project):
        self.project = project
        self.folder = project.path
        self.examples = {}  # What to type in place of a value that the manual has made up.
        programs = project.path / ".local/bin"
        programs.mkdir(parents=True)
        (programs / "muster").symlink_to(project.program)
        for name in ("python", "python3"):
            (programs / name).symlink_to(sys.executable)
        project.env |= {"HOME": str(project.path), "PATH": f"{programs}:{project.env['PATH']}"}

    def begin_session(self):
        self.folder = self.project.path

    def type(self, command, patience=PATIENCE):
        """Checks that it succeeds. A `cd` holds until the next session."""
        for shown, real in self.examples.items():
            command = command.replace(shown, real)
        if command.startswith("muster serve"):
            return try_serving(command, cwd=self.folder, env=self.project.env)
        result = subprocess.run(
            [*self.project.prefix, "bash", "-e", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=self.project.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=patience,
        )
        assert result.returncode == 0, f"{command}\nexit {result.returncode}:\n{result.stderr}"
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ")
        return result.stdout
