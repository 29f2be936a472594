"""Answers and signals of Slurm that are out of the ordinary."""

import shutil

import pytest
from harness import hold, wait_until
from mishaps import exit_of, output_of, wait_for_lines
from test_either import held
from test_slurm import jobs_of, ran_once, sweep

# Slurm's TERM goes to every process. A shell's trap would not do, since its commands die too.
TRAINER = """
    import pathlib, signal, sys, time

    def save(*_):
        time.sleep(0.5)
        saved.touch()
        sys.exit(85)

    saved = pathlib.Path(sys.argv[1]) / "saved"
    signal.signal(signal.SIGTERM, lambda *_: None)
    signal.signal(signal.SIGUSR1, save)
    with open("started", "a") as started:
        print(file=started)
    while not saved.exists():
        time.sleep(0.05)
    """


def wrap(project, command, script):
    """Puts a script in the way of a command. It finds the real one in $REAL."""
    real = shutil.which(command, path=project.env["PATH"])
    project.write(
        f"bin/{command}", f"#!/bin/sh\nREAL={real}\necho >>{command}.calls\n{script}\n"
    ).chmod(0o755)
    project.env["PATH"] = f"{project.path}/bin:{project.env['PATH']}"


@pytest.mark.parametrize(
    ("first_call", "calls"), [('"$REAL" "$@" >/dev/null', 1), ("true", 2)], ids=["taken", "dropped"]
)
def test_a_strange_answer_of_sbatch_is_looked_into(on_slurm, first_call, calls):
    wrap(
        on_slurm,
        "sbatch",
        f'test -e once && exec "$REAL" "$@"; touch once; {first_call}; echo gremlins >&2; exit 1',
    )
    sweep(on_slurm, 2, "", "echo {{n}} >>started; sleep 0.5")
    on_slurm.run()
    assert ran_once(on_slurm, 2)
    assert len(on_slurm.lines("sbatch.calls")) == calls


def test_a_refusal_in_a_site_s_own_words_is_believed_the_third_time(on_slurm):
    wrap(on_slurm, "sbatch", "echo 'sbatch: error: name your project' >&2; exit 1")
    sweep(on_slurm, 2)
    assert "refuses the jobs of step 'main': name your project" in on_slurm.run(expect=2).stderr
    assert len(on_slurm.lines("sbatch.calls")) == 3
    assert on_slurm.counts() == {"pending": 2}


def test_jobs_that_are_cancelled_as_they_are_submitted_leave_the_queue(on_slurm):
    wrap(on_slurm, "sbatch", f'{hold("submit")}; exec "$REAL" "$@"')
    sweep(on_slurm, 2, "slurm: {begin: now+1hour}")
    runner = on_slurm.start_run()
    wait_for_lines(on_slurm, "sbatch.calls", 1)
    on_slurm.start("cancel")
    on_slurm.wait_for_counts(cancelled=2)
    wrap(on_slurm, "scancel", 'exec "$REAL" "$@"')
    on_slurm.release("submit")
    exit_of(runner)
    assert on_slurm.lines("scancel.calls")
    assert not on_slurm.cluster.queue()


def test_a_state_of_a_newer_slurm_counts_as_alive_and_draws_one_warning(on_slurm):
    wrap(on_slurm, "squeue", '"$REAL" "$@" | sed s/RUNNING/HIBERNATING/')
    held(on_slurm, 2)
    runner = on_slurm.start_run()
    wait_until(lambda: "HIBERNATING, a state that Muster does not know" in output_of(on_slurm))
    on_slurm.release("all")
    assert exit_of(runner) == 0
    assert output_of(on_slurm).count("HIBERNATING") == 1


def test_a_waiting_job_that_vanishes_is_not_blamed_for_the_output_of_others(on_slurm):
    held(on_slurm, 5, "cpus: 8\nslurm: {setup: echo modules are loaded}")
    runner = on_slurm.start_run()
    on_slurm.wait_for_counts(running=4, queued=1)
    (job,) = [task["job"] for task in on_slurm.tasks() if task["state"] == "queued"]
    on_slurm.cluster.call("scancel", job)
    on_slurm.wait_for_counts(running=4, cancelled=1)
    on_slurm.release("all")
    assert exit_of(runner) == 1


def test_a_program_that_outlives_slurm_s_term_saves_though_its_shell_is_killed(on_slurm):
    on_slurm.write("train.py", TRAINER)
    on_slurm.campaign("""
        checkpoint: {signal: USR1, grace: 20s, exit_code: 85}
        run: python3 train.py {{dir}}; echo trained
        """)
    runner = on_slurm.start_run()
    wait_for_lines(on_slurm, "started", 1)
    (job,) = on_slurm.cluster.queue()
    on_slurm.cluster.call("scontrol", "update", f"job={job}", "EndTime=now+1")
    assert exit_of(runner) == 0
    assert on_slurm.tasks()[0]["attempts"] == 2
    assert job not in jobs_of(on_slurm)


def test_the_ranks_of_srun_are_said_not_to_be_measured(on_slurm):
    on_slurm.campaign("ranks: 2\nrun: srun timeout 2.2 sha256sum /dev/zero || true")
    on_slurm.run()
    (row,) = on_slurm.results("--usage")
    assert row["launcher_only"] > 0.5
    advice = on_slurm.muster("advise")
    assert "what ran behind that was not measured" in advice.stdout + advice.stderr
