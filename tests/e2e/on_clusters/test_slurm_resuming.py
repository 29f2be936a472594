"""What happens to a run on Slurm while nobody watches, and how the next launch takes it."""

import shutil

from harness import hold, wait_until
from mishaps import crash, exit_of, output_of, wait_for_lines
from test_either import NOTE, detach_and_kill, held
from test_slurm import counting, jobs_of, ran_once, sweep

LATER = "slurm: {begin: now+1hour}"


def queue_and_crash(project, count, *args):
    runner = project.start_run(*args)
    wait_until(lambda: len([t for t in project.tasks_or_none() if t["job"]]) == count)
    crash(runner)


def start_now(project):
    for job in set(project.cluster.queue("%F")):
        project.cluster.call("scontrol", "update", f"job={job}", "StartTime=now")


def test_a_task_that_was_cancelled_from_outside_meanwhile_runs_again(on_slurm):
    held(on_slurm)
    runner = on_slurm.start_run()
    wait_for_lines(on_slurm, "started", 1)
    crash(runner)
    on_slurm.cluster.clear()
    on_slurm.wait_for_counts(cancelled=1)
    on_slurm.release("all")
    on_slurm.run()
    assert on_slurm.lines("started") == ["0", "0"]


def test_jobs_that_can_never_start_are_replaced_once_the_campaign_is_mended(on_slurm):
    sweep(on_slurm, 2, "time: 1h\nslurm: {partition: short}")
    queue_and_crash(on_slurm, 2)
    sweep(on_slurm, 2, "time: 1m\nslurm: {partition: short}")
    assert "submitting 2 waiting tasks anew" in on_slurm.run().stderr
    assert ran_once(on_slurm, 2)
    wait_until(lambda: not on_slurm.cluster.queue(), "an empty queue")


def test_waiting_jobs_keep_their_place_while_nothing_has_changed(on_slurm):
    sweep(on_slurm, 2, LATER)
    queue_and_crash(on_slurm, 2)
    jobs = jobs_of(on_slurm)
    runner = on_slurm.start_run()
    wait_until(lambda: "adopting" in output_of(on_slurm))
    start_now(on_slurm)
    assert exit_of(runner) == 0
    assert jobs_of(on_slurm) == jobs


def test_an_edit_reaches_the_tasks_that_wait_and_spares_those_that_run(on_slurm):
    sweep(on_slurm, 5, "cpus: 8", f"echo old >>started; {hold('all')}")
    runner = on_slurm.start_run()
    wait_for_lines(on_slurm, "started", 4)
    crash(runner)
    sweep(on_slurm, 5, "cpus: 8", "echo new >>started")
    runner = on_slurm.start_run()
    wait_until(lambda: "1 waiting task anew" in output_of(on_slurm))
    on_slurm.release("all")
    assert exit_of(runner) == 0
    assert on_slurm.lines("started") == ["old"] * 4 + ["new"]


def test_a_waiting_job_does_not_go_by_the_failure_of_a_task_that_is_run_again(on_slurm):
    campaign = f"""
        steps:
          second: {{needs: first, run: "echo second >>started", {LATER}}}
          first: {{run: "COMMAND"}}
        """
    on_slurm.campaign(campaign.replace("COMMAND", f"{hold('failure')}; false"))
    assert "runner is needed" not in detach_and_kill(on_slurm).stderr
    on_slurm.release("failure")
    on_slurm.wait_for_counts(failed=1, queued=1)
    (old,) = [task["job"] for task in on_slurm.tasks() if task["state"] == "queued"]
    on_slurm.campaign(campaign.replace("COMMAND", "echo first >>started"))
    detach_and_kill(on_slurm)
    wait_until(lambda: on_slurm.lines("started"))
    assert old not in jobs_of(on_slurm)
    on_slurm.cluster.call(
        "scontrol", "update", f"job={max(jobs_of(on_slurm), key=int)}", "StartTime=now"
    )
    on_slurm.wait_for_counts(done=2)


def test_a_copy_of_a_run_leaves_the_jobs_of_the_original_alone(on_slurm):
    sweep(on_slurm, 2, LATER)
    queue_and_crash(on_slurm, 2)
    shutil.copytree(on_slurm.path / "runs/c", on_slurm.path / "runs/copy")
    assert on_slurm.counts("runs/copy") == {"pending": 2}
    on_slurm.muster("cancel", "runs/copy")
    assert on_slurm.counts("runs/copy") == {"cancelled": 2}
    assert len(on_slurm.cluster.queue()) == 2
    assert on_slurm.counts("runs/c") == {"queued": 2}


def test_a_run_that_is_moved_gets_jobs_that_can_find_it(on_slurm):
    sweep(on_slurm, 2, LATER)
    queue_and_crash(on_slurm, 2)
    old = jobs_of(on_slurm)
    (on_slurm.path / "runs/c").rename(on_slurm.path / "runs/moved")
    runner = on_slurm.start_run("--dir", "runs/moved")
    wait_until(lambda: len(set(queue := on_slurm.cluster.queue()) - old) == len(queue) == 2)
    start_now(on_slurm)
    assert exit_of(runner) == 0
    assert ran_once(on_slurm, 2)


def test_cancel_finds_jobs_whose_ids_a_killed_runner_never_learnt(on_slurm):
    sweep(on_slurm, 30, LATER)
    queue_and_crash(on_slurm, 30)
    (sent,) = on_slurm.path.glob("runs/c/.muster/jobs/*/sent")
    sent.unlink()
    calls = counting(on_slurm)
    on_slurm.muster("cancel")
    assert not on_slurm.cluster.queue()
    assert [len(call.split()) for call in calls("scancel")] == [3]


def test_a_long_queue_is_summed_up_and_cancelled_without_fuss(on_slurm):
    sweep(on_slurm, 45, "time: 1h\nslurm: {partition: short}")
    queue_and_crash(on_slurm, 45)
    page = on_slurm.muster("status").stdout
    assert "45 tasks of main: Slurm job" in page
    assert "--state running" not in page
    assert on_slurm.muster("cancel").stderr == "cancelled 45 tasks in runs/c\n"


def test_a_watcher_with_no_runner_sees_a_job_start(on_slurm):
    sweep(on_slurm, 1, LATER, f"echo begun; {hold('all')}")
    queue_and_crash(on_slurm, 1)
    calls = counting(on_slurm)
    follower = on_slurm.start("logs", "-f")
    wait_until(lambda: calls("squeue"))
    start_now(on_slurm)
    wait_until(lambda: "begun" in output_of(on_slurm))
    on_slurm.release("all")
    assert exit_of(follower) == 0
    assert len(calls("squeue")) <= 2


def test_a_run_on_a_network_file_system(on_slurm):
    sweep(on_slurm, 6, "", f"{NOTE}; test {{{{n}}}} != 5 || {hold('all')}")
    on_slurm.env["MUSTER_FILESYSTEM"] = "network"
    runner = on_slurm.start_run("--bundle", 3)
    on_slurm.wait_for_counts(done=5, running=1)
    on_slurm.muster("cancel", 6)
    assert exit_of(runner) == 1
    assert on_slurm.counts() == {"done": 5, "cancelled": 1}
