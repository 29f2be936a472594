"""A disk that tests can fill."""

import errno
import subprocess
from pathlib import Path

import pytest


class SmallDisk:
    """Puts the project's runs on a tmpfs, which only what is started with `prefix` can see."""

    def __init__(self, project, size="4m"):
        mount = f"mount -t tmpfs -o size={size} none runs"
        (project.path / "runs").mkdir()
        self._keeper = subprocess.Popen(
            ["unshare", "-rm", "sh", "-c", f"{mount} && echo && exec cat"],
            cwd=project.path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._keeper.stdout.readline()
        pid = self._keeper.pid
        self.prefix = ["nsenter", f"--target={pid}", "-U", "-m", "--preserve-credentials", "--wd"]
        self.runs = Path(f"/proc/{pid}/cwd/runs")
        self._ballast = self.runs / "ballast"

    def fill(self):
        with open(self._ballast, "ab", buffering=0) as file, pytest.raises(OSError) as caught:
            while True:
                file.write(bytes(4096))
        assert caught.value.errno == errno.ENOSPC

    def make_room(self):
        self._ballast.unlink()

    def close(self):
        self._keeper.communicate()
