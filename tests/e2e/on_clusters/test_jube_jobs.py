"""Workpackages that submit to a real Slurm cluster by themselves."""

import shutil
import subprocess

import pytest
from clusters import count_calls
from harness import wait_until
from jube_runs import CORPUS, define, jube, needs_corpus, run, status, work
from mishaps import cut_power

SUBMITS = """
    parameterset: {name: p, parameter: {name: n, _: "%s"}}
    step:
      name: s
      use: p
      do: {done_file: ready, _: "%s"}
"""
HELD = "sbatch --hold --wrap 'touch ready'"


def wait_for_empty_queue(project):
    wait_until(lambda: not project.cluster.queue(), "an empty queue")


def error_of(project, workpackage):
    return (work(project, workpackage).parent / "error").read_text()


def prepare_bennch(project):
    """Gives the folder of its checkout."""
    dest = project.path / "d"
    tools = subprocess.check_output(["sh", CORPUS / "bennch/prepare", dest], text=True).strip()
    project.env["PATH"] = f"{tools}:{project.env['PATH']}"
    return dest / "beNNch"


@needs_corpus
@pytest.mark.skipif(not shutil.which("uuidgen"), reason="beNNch needs uuidgen")
@pytest.mark.parametrize("name", ["microcircuit", "hpc_benchmark_31", "multi-area-model"])
def test_bennch_runs_unchanged(on_slurm, name):
    checkout = prepare_bennch(on_slurm)
    expected = CORPUS / "bennch/expected"
    if name == "hpc_benchmark_31":
        table = on_slurm.muster("run", f"benchmarks/{name}.yaml", cwd=checkout).stdout
    else:
        jube(on_slurm, "run", f"benchmarks/{name}.yaml", cwd=checkout)
        wait_for_empty_queue(on_slurm)
        (outpath,) = checkout.parent.glob("benchmark_results/*")
        jube(on_slurm, "continue", outpath)
        assert jube(on_slurm, "status", outpath) == "FINISHED\n"
        table = jube(on_slurm, "result", "-a", outpath)
    assert table == (expected / f"{name}.csv").read_text()

    rows = on_slurm.results(
        checkout / f"benchmarks/{name}.yaml", "--steps", "bench", "--sort", "id"
    )
    place = table.split("\n")[0].split(",").index("wall_time_sim")
    times = [float(line.split(",")[place]) for line in table.split()[1:]]
    assert [row["wall_time_sim"] for row in rows] == times
    if name == "microcircuit":
        script = (outpath / "000000/000009_bench/work/job.slurm").read_text()
        assert script == (expected / "job.slurm").read_text().replace(
            "@DEST@", str(checkout.parent)
        )


@pytest.mark.parametrize("command", [HELD, HELD + " >/dev/null", HELD + " --parsable"])
def test_a_cancelled_job_becomes_an_error(with_accounting, command):
    project = with_accounting
    run(project, SUBMITS % ("1,2", command))
    first, second = sorted(project.cluster.queue(), key=int)
    project.cluster.call("scancel", first)
    jube(project, "continue", "out")
    assert f"job {first} was cancelled" in error_of(project, 0)
    assert status(project) == "RUNNING"

    project.cluster.call("scontrol", "release", second)
    wait_for_empty_queue(project)
    jube(project, "continue", "out")
    assert (work(project, 1).parent / "done").exists()
    assert status(project) == "ERROR"


def wait_until_forgotten(project):
    wait_until(lambda: not project.cluster.call("squeue", "-h", "-t", "all"), "Slurm to forget")


def test_accounting_knows_why_a_forgotten_job_failed(with_accounting):
    run(with_accounting, SUBMITS % ("1", "sbatch --wrap 'exit 3'"))
    wait_until_forgotten(with_accounting)
    jube(with_accounting, "continue", "out")
    assert "failed (FAILED, exit code 3:0)" in error_of(with_accounting, 0)


def test_without_accounting_a_forgotten_job_is_still_over(on_slurm):
    run(on_slurm, SUBMITS % ("1", "sbatch --wrap 'exit 3'"))
    wait_until_forgotten(on_slurm)
    jube(on_slurm, "continue", "out")
    assert "has left the queue" in error_of(on_slurm, 0)


def test_muster_run_reports_a_failed_job_and_submits_again_when_resumed(on_slurm):
    define(on_slurm, SUBMITS % ("1", "sbatch --wrap 'test -e ../../../../fixed && touch ready'"))
    assert "failed (FAILED" in on_slurm.muster("run", "b.yaml", expect=1).stderr
    on_slurm.write("fixed", "")
    on_slurm.muster("run", "b.yaml")
    assert status(on_slurm) == "FINISHED"


def test_a_job_whose_dependency_has_failed_is_an_error(on_slurm):
    first = "$(sbatch --parsable -D .. --wrap 'sleep 1; false')"
    define(on_slurm, SUBMITS % ("1", f"sbatch -d afterok:{first} --wrap 'touch ready'"))
    assert "can never start" in on_slurm.muster("run", "b.yaml", expect=1).stderr


def test_a_job_that_hands_over_to_another_is_still_waited_for(on_slurm):
    on_slurm.write("first.sh", f"#!/bin/sh\n{HELD}\nexit 1\n")
    run(on_slurm, SUBMITS % ("1", "sbatch $jube_benchmark_home/first.sh"))
    wait_until(lambda: on_slurm.cluster.queue("%r") == ["JobHeldUser"], "only the second job")
    jube(on_slurm, "continue", "out")
    assert status(on_slurm) == "RUNNING"


def test_slurm_is_asked_once_for_all_jobs(on_slurm):
    run(on_slurm, SUBMITS % ("1,2,3,4,5", HELD))
    env = count_calls(on_slurm.path, ["squeue", "sacct"], on_slurm.env)
    jube(on_slurm, "continue", "out", env={**env, "SQUEUE_PARTITION": "short"})
    assert [call.split()[0] for call in on_slurm.lines("calls")] == ["squeue"]
    assert status(on_slurm) == "RUNNING"


def test_a_failed_query_does_not_mean_that_the_job_is_gone(on_slurm):
    run(on_slurm, SUBMITS % ("1", HELD))
    broken = on_slurm.write("broken.conf", "Nonsense\n")
    jube(on_slurm, "continue", "out", env={"SLURM_CONF": str(broken)})
    assert status(on_slurm) == "RUNNING"


@pytest.mark.parametrize("redirection", ["", ">/dev/null"])
def test_a_kill_just_after_sbatch_does_not_submit_twice(on_slurm, redirection):
    sbatch = shutil.which("sbatch", path=on_slurm.env["PATH"])
    slow = f'#!/bin/sh\n{sbatch} "$@"\ntouch submitted\nexec sleep 600\n'
    on_slurm.write("bin/sbatch", slow).chmod(0o755)
    define(on_slurm, SUBMITS % ("1", f"{HELD} {redirection}"))
    path = f"{on_slurm.path / 'bin'}:{on_slurm.env['PATH']}"
    on_slurm.start("jube", "run", "b.yaml", env={"PATH": path})
    wait_until(lambda: list(on_slurm.path.glob("out/*/*/work/submitted")), "the submission")
    cut_power(on_slurm)

    jube(on_slurm, "continue", "out")
    (job,) = on_slurm.cluster.queue()
    on_slurm.cluster.call("scontrol", "release", job)
    wait_for_empty_queue(on_slurm)
    jube(on_slurm, "continue", "out")
    assert status(on_slurm) == "FINISHED"
