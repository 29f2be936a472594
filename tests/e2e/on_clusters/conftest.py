"""Tests that need a cluster. They share one of each, so they run one at a time."""

import os
import pwd
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest
from clusters import GridEngine, Pool, Slurm
from containers import Site
from harness import MUSTER, REPOSITORY, Project, wait_until


def pytest_configure():
    check = subprocess.run([REPOSITORY / "tests/isolated", "--check"], stderr=subprocess.PIPE)
    if check.returncode != 0:
        raise pytest.UsageError(check.stderr.decode().strip())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`-m slurm` chooses the tests that are worth running on a second release."""
    for item in items:
        if "on_slurm" in item.name or any("slurm" in name for name in item.fixturenames):
            item.add_marker("slurm")


class ClusterProject(Project):
    """Its run() and start_run() go to the cluster, which is asked often."""

    def __init__(self, path, cluster):
        super().__init__(path)
        self.cluster = cluster
        self.place = cluster.script
        self.env.update(
            {n: cluster.env[n] for n in ("PATH", "SLURM_CONF", "CONDOR_CONFIG") if n in cluster.env}
        )
        self.write(".config/muster/config.yaml", f"{self.place}: {{poll: 500ms}}")

    def run(self, *args, **options):
        return super().run("--on", self.place, *args, **options)

    def start_run(self, *args, **options):
        return self.start("run", "c.yaml", "--on", self.place, *args, **options)

    def tasks_or_none(self):
        """For a run that may not exist yet."""
        return self.tasks() if self.muster("status", expect=None).returncode == 0 else []

    def evidence(self):
        """With what the jobs have printed."""
        logs = [*self.path.glob("slurm-*.out"), *self.path.glob("runs/*/.muster/jobs/*/output.log")]
        tails = (f"{log}:\n{log.read_text(errors='replace')[-2000:]}\n" for log in sorted(logs))
        return "".join(tails) + super().evidence()

    def close(self):
        self.cluster.clear()
        wait_until(lambda: not self.cluster.queue(), "an empty queue")
        super().close()


class PoolProject(ClusterProject):
    """HTCondor refuses root's jobs, so Muster runs as the pool's account."""

    def __init__(self, pool):
        self._owner = pwd.getpwnam(pool.env["HTCONDOR_USER"])
        super().__init__(Path(tempfile.mkdtemp(dir=pool.env["HTCONDOR_WORK"])), pool)
        self.program = str(pool.root / "muster")
        self.prefix = [str(pool.folder / "bin" / "as-pool-user")]
        self.env["PATH"] = f"{pool.folder}/bin:/usr/bin:/bin"

    def hand_over(self):
        """Gives the pool's account all that the test has put into the project."""
        for path in [self.path, *self.path.rglob("*")]:
            if "runs" not in path.parts:
                os.lchown(path, self._owner.pw_uid, self._owner.pw_gid)

    def write(self, name, text):
        path = super().write(name, text)
        self.hand_over()
        return path


class GridEngineProject(ClusterProject):
    def __init__(self, path, cluster):
        super().__init__(path, cluster)
        self.env.update({n: value for n, value in cluster.env.items() if n.startswith("SGE_")})
        self.configure()

    def configure(self, clusters="", place="gridengine", settings="q: all.q"):
        """`clusters` is YAML's text for what is under that key."""
        self.place = place
        config = f"{place}: {{poll: 300ms, {settings}}}\nclusters:\n"
        self.write(".config/muster/config.yaml", config + textwrap.indent(clusters, "  "))


def start_slurm(*arguments):
    if not shutil.which("slurmctld", path="/usr/sbin:/usr/local/sbin"):
        pytest.skip("Slurm is not installed")
    return Slurm(*arguments)


@pytest.fixture(scope="session")
def slurm():
    """It has no accounting, forgets a job within seconds, and takes arrays of 50."""
    cluster = start_slurm("MinJobAge=2", "MaxArraySize=50")
    yield cluster
    cluster.stop()


@pytest.fixture(scope="session")
def slurm_with_accounting():
    """It also ends jobs that pass their memory."""
    cluster = start_slurm(
        "--accounting",
        "MinJobAge=2",
        "JobAcctGatherType=jobacct_gather/linux",
        "JobAcctGatherFrequency=task=1",
        "JobAcctGatherParams=OverMemoryKill",
    )
    yield cluster
    cluster.stop()


@pytest.fixture(scope="session")
def pool():
    settings = "MAX_JOBS_PER_SUBMISSION = 1000\nDAGMAN_USER_LOG_SCAN_INTERVAL = 1"
    cluster = Pool(env={"HTCONDOR_EXTRA_CONFIG": settings})
    shutil.copy(MUSTER, cluster.root / "muster")
    yield cluster
    cluster.stop()


@pytest.fixture(scope="session")
def gridengine():
    cluster = GridEngine()
    yield cluster
    cluster.stop()


@pytest.fixture
def on_gridengine(tmp_path, gridengine):
    project = GridEngineProject(tmp_path.resolve(), gridengine)
    yield project
    project.close()


@pytest.fixture
def on_slurm(tmp_path, slurm):
    project = ClusterProject(tmp_path.resolve(), slurm)
    yield project
    project.close()


@pytest.fixture
def with_accounting(tmp_path, slurm_with_accounting):
    project = ClusterProject(tmp_path.resolve(), slurm_with_accounting)
    yield project
    project.close()


@pytest.fixture
def on_htcondor(pool):
    project = PoolProject(pool)
    yield project
    project.close()


@pytest.fixture(params=["on_slurm", "on_htcondor"])
def on_either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def site():
    images = Site()
    yield images
    images.close()


@pytest.fixture(params=["folder", "sif", "podman"])
def contained(request, site):
    """Apptainer with a folder or a file as its image, or Podman."""
    project = site.project(request.param)
    yield project
    project.close()
