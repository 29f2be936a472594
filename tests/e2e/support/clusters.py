"""Real clusters for tests and benchmarks: Slurm, HTCondor, Grid Engine and Ray.

tests/e2e/on_clusters and on_ray make fixtures of them. All listen on loopback only.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parents[2] / "clusters"


class Cluster:
    script = ""

    def __init__(self, *arguments: str, env: dict[str, str] | None = None) -> None:
        # Not among the tests' folders: the path must be short, and open to the pool's account.
        self.root = Path(tempfile.mkdtemp(prefix=f"{self.script}-"))
        self.root.chmod(0o755)
        self.folder = self.root / "c"
        self.env = {**os.environ, **(env or {})}
        self.control("start", *arguments)
        listing = self.call("sh", "-c", '. "$0/env" && env -0', str(self.folder))
        self.env = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)

    def call(self, *argv: str) -> str:
        return subprocess.run(
            argv, env=self.env, cwd=self.root, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def control(self, verb: str, *arguments: str) -> None:
        self.call(str(SCRIPTS / self.script), verb, str(self.folder), *arguments)

    def stop(self) -> None:
        self.control("stop")
        shutil.rmtree(self.root)


class Slurm(Cluster):
    """Nodes n1 to n4 with 8 CPUs and 2 GPUs each; partitions main, short and scavenge.

    It is the system's release, or the one that SLURM_RELEASE names.
    """

    script = "slurm"

    def release(self) -> str:
        """Such as "24.11", by the controller's own word."""
        found = re.search(r"SLURM_VERSION += (\d+\.\d+)", self.call("scontrol", "show", "config"))
        assert found
        return found[1]

    def queue(self, fields: str = "%i") -> list[str]:
        return self.call("squeue", "--noheader", "--array", f"--format={fields}").splitlines()

    @contextlib.contextmanager
    def without(self, node: str) -> Iterator[None]:
        """The node fails, and is back at the end."""
        self.call("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
        try:
            yield
        finally:
            self.call("scontrol", "update", f"NodeName={node}", "State=RESUME")
            self.control("await-node", node)

    def controller(self) -> int:
        return int((self.folder / "pid" / "slurmctld").read_text().split()[0])

    def clear(self) -> None:
        if jobs := set(self.queue("%F")):
            self.call("scancel", "--quiet", *jobs)


class Pool(Cluster):
    """One slot with 8 CPUs and 2 GPUs."""

    script = "htcondor"

    def queue(self, *attributes: str) -> list[str]:
        return self.call("condor_q", "-af", *(attributes or ["ClusterId"])).splitlines()

    def clear(self) -> None:
        # It fails if there is no job.
        self.call("sh", "-c", "condor_rm -all 2>/dev/null || true")


class GridEngine(Cluster):
    """One host with 8 slots and 2 GPUs; queues all.q and short.q."""

    script = "gridengine"

    def queue(self) -> list[str]:
        """The state of each job."""
        return re.findall("<state>(.*)</state>", self.call("qstat", "-xml", "-g", "d", "-u", "*"))

    def clear(self) -> None:
        self.control("up-master")
        # It fails if there is no job.
        self.call("sh", "-c", "qdel -u '*' || true")


class Ray(Cluster):
    """Nodes 1, the head, and 2, with 2 CPUs and 2 GPUs each. It takes tests/isolated --offline."""

    script = "ray"

    def token(self) -> str:
        return Path(self.env["RAY_AUTH_TOKEN_PATH"]).read_text()

    def jobs(self) -> list[dict[str, Any]]:
        listing = self.call("ray", "list", "jobs", "--format=json", "--detail", "--limit=10000")
        return list(json.loads(listing)) if listing.startswith("[") else []

    def queue(self) -> list[str]:
        """The ids of the jobs that run."""
        return [job["submission_id"] for job in self.jobs() if job["status"] == "RUNNING"]


def count_calls(folder: Path, commands: list[str], env: dict[str, str]) -> dict[str, str]:
    """Gives a PATH on which `commands` are the real ones, but note each call in `folder`/calls."""
    (folder / "bin").mkdir(exist_ok=True)
    for command in commands:
        real = shutil.which(command, path=env["PATH"])
        wrapper = folder / "bin" / command
        wrapper.write_text(
            f'#!/bin/sh\necho "{command} $*" >>"{folder}/calls"\nexec "{real}" "$@"\n'
        )
        wrapper.chmod(0o755)
    return {"PATH": f"{folder / 'bin'}:{env['PATH']}"}
