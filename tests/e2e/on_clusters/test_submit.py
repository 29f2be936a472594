"""Submit files on a real Slurm cluster and a real HTCondor pool."""

import shutil
import subprocess

import pytest
from harness import REPOSITORY, hold, wait_until
from mishaps import exit_of, output_of
from submit_files import events, run_job, write_job

FEATURES = """
slurm: {poll: 500ms}
submit_files:
  job_attributes: {JobRunTime: {time: 1h}}
  slurm_features:
    small: {CUDAGlobalMemoryMb: 8192, CUDACapability: 7.5}
    large: {CUDAGlobalMemoryMb: 24576, CUDACapability: 8.6}
    weka: {HasWeka: true}
"""
EXAMPLE = ["run", "train.sub", "--no-container", "--metric", r"loss=loss (\S+)"]


def with_example(project):
    shutil.copytree(REPOSITORY / "examples" / "submit-file", project.path, dirs_exist_ok=True)
    project.write("ready", "")


def check_example(project):
    assert [row["model"] for row in project.results("--sort", "loss")] == ["cubic", "linear"]
    assert project.lines("c1.p1.out")[-1].startswith("epoch 39")
    assert events(project, "c1.p1.log") == "000 001 005"
    assert (project.path / "models" / "cubic" / "weights.json").exists()


def test_the_example_lands_on_the_slurm_node_that_meets_its_requirements(on_slurm):
    for node, features in {"n1": "small,weka", "n2": "large", "n3": "large,weka"}.items():
        both = [f"AvailableFeatures={features}", f"ActiveFeatures={features}"]
        on_slurm.cluster.call("scontrol", "update", f"NodeName={node}", *both)
    with_example(on_slurm)
    on_slurm.write(".config/muster/config.yaml", FEATURES)
    on_slurm.muster(*EXAMPLE, "--on", "slurm")
    check_example(on_slurm)
    assert "--constraint=large&weka" in on_slurm.muster(
        *EXAMPLE, "--on", "slurm", "--new", "-n"
    ).stdout.replace("'", "")


def test_a_requirement_that_slurm_cannot_be_told_is_refused_until_it_is_waived(on_slurm):
    write_job(
        on_slurm, "echo $SLURM_JOB_ID > id", 'requirements = Machine =!= "slow" && Arch != ""'
    )
    assert "pass --waive Machine" in run_job(on_slurm, "--on", "slurm", expect=2).stderr
    run_job(on_slurm, "--on", "slurm", "--waive", "Machine")
    assert on_slurm.lines("id")[0].isdigit()


def test_the_example_runs_in_the_vanilla_universe(on_htcondor):
    with_example(on_htcondor)
    on_htcondor.muster(*EXAMPLE, "--on", "htcondor")
    check_example(on_htcondor)


def test_htcondor_gets_every_attribute(on_htcondor):
    commands = """
        JobBatchName = "kept"
        request_gpus = 1
        gpus_minimum_capability = 7.5
        requirements = HasWeka && regexp("3090$", CUDADeviceName)
        +GPUMem = 10000
        +CanCheckpoint = true
        MaxJobRetirementTime = 0
        arguments = $$(CUDACapability)
    """
    write_job(on_htcondor, f"echo $1 > seen; {hold('all')}", commands)
    runner = on_htcondor.start("run", "job.sub", "--on", "htcondor")
    assert wait_until(lambda: on_htcondor.lines("seen")) == ["8.6"]
    wanted = (
        "GPUMem",
        "CanCheckpoint",
        "MaxJobRetirementTime",
        "JobBatchName",
        "GPUsMinCapability",
    )
    assert on_htcondor.cluster.queue(*wanted) == ["10000 true 0 kept 7.5"]
    assert 'regexp("3090$"' in on_htcondor.cluster.call("condor_q", "-af:r", "Requirements")
    on_htcondor.release("all")
    assert exit_of(runner) == 0, output_of(on_htcondor)


@pytest.mark.parametrize("more", ["should_transfer_files = YES", "max_idle = 5"])
def test_jobs_with_attributes_of_their_own_are_one_cluster(on_htcondor, more):
    commands = f"""
        {more}
        +Note = "$(x), and $(DOLLAR)(more)"
        +Seed = $(Process)
        requirements = false
    """
    write_job(on_htcondor, "true", commands, "queue x in a b")
    runner = on_htcondor.start("run", "job.sub", "--on", "htcondor")
    wait_until(lambda: len(on_htcondor.cluster.queue()) == 2 or runner.poll() is not None)
    assert runner.poll() is None, output_of(on_htcondor)
    rows = on_htcondor.cluster.queue("ProcId", "Seed", "Note")
    assert rows == ["0 0 a, and $(more)", "1 1 b, and $(more)"]


def test_files_travel_and_policies_hold(on_either):
    on_either.write("data/in", "input")
    commands = """
        should_transfer_files = YES
        transfer_input_files = data/in
        transfer_output_remaps = "made = out/made"
        max_retries = 1
        output = job.out
        log = job.log
    """
    write_job(on_either, "ls; cp in made; [ $MUSTER_ATTEMPT = 2 ]", commands)
    run_job(on_either, "--on", on_either.place)
    assert on_either.lines("job.out") == ["in", "job.sh"]
    assert on_either.lines("out/made") == ["input"]
    assert events(on_either) == "000 001 004 001 005"


@pytest.mark.parametrize(
    ("last_words", "policy", "codes"),
    [
        ("exit 0", "", "000 001 005"),
        ("kill -9 $$", "max_retries = 1", "000 001 004 005"),
        ("exit 3", "on_exit_hold = true\nperiodic_release = NumHolds < 2", "000 001 009 012 013"),
        (
            "[ $MUSTER_ATTEMPT = 2 ] || sleep 600",
            "periodic_vacate = NumJobStarts == 1",
            "000 001 004 005",
        ),
    ],
)
def test_condor_wait_follows_the_log_of_a_local_run(on_htcondor, last_words, policy, codes):
    def condor_wait(seconds):
        argv = ["condor_wait", "-echo", "-wait", seconds, "job.log"]
        return subprocess.run(
            argv, cwd=on_htcondor.path, env=on_htcondor.env, capture_output=True, text=True
        )

    write_job(on_htcondor, f"{hold('all')}; {last_words}", f"log = job.log\n{policy}", "queue 2")
    runner = on_htcondor.start("run", "job.sub", "-j", 1)
    wait_until(lambda: "001" in events(on_htcondor))
    assert condor_wait("1").returncode == 1
    on_htcondor.release("all")
    waited = condor_wait("100")
    assert waited.returncode == 0, waited.stdout + waited.stderr
    exit_of(runner)
    on_htcondor.write("echo", waited.stdout)
    assert events(on_htcondor, "echo") == events(on_htcondor)
    assert sorted(set(events(on_htcondor).split())) == codes.split()
