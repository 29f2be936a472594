"""A task runs once, whatever is killed."""

import os
import shutil
import signal

import pytest
from harness import wait_until


def tasks_on(project, node):
    return [start.task for start in project.starts() if start.node == node]


@pytest.fixture
def mended(ray):
    """Afterwards the cluster has its two ordinary nodes."""
    yield
    for node in "23":
        ray.control("kill", node)
    ray.control("boot", "2")


def test_a_new_runner_adopts_the_workers_even_if_its_shell_names_another_cluster(project):
    runner = project.fill_nodes(tasks=6)
    runner.kill()
    runner.wait()
    runner = project.start_run(env={"RAY_ADDRESS": "http://127.0.0.1:1"})
    wait_until(lambda: "adopting" in project.printed())
    project.finish(runner, tasks=6)
    assert "stays with the Ray at http://127.0.0.1:8265" in project.printed()
    assert "does not answer" not in project.printed()


def test_a_run_follows_its_cluster_to_a_new_address(project):
    runner = project.fill_nodes()
    runner.kill()
    runner.wait()
    lost = tasks_on(project, "2")
    os.kill(project.pid_of(project.job_on("2")), signal.SIGKILL)
    project.write("runs/c/.muster/ray-address", "http://127.0.0.1:1")  # A tunnel that has closed.
    runner = project.start_run()
    wait_until(lambda: len(project.starts()) == 6, "a new worker")
    project.finish(runner, again=lost)


def test_a_submission_whose_answer_is_lost_makes_one_job(project):
    real = shutil.which("ray", path=project.env["PATH"])
    script = f"""
        #!/bin/sh
        [ "$2" = submit ] && mkdir lost 2>/dev/null || exec {real} "$@"
        {real} "$@" >/dev/null
        echo "ConnectionError: Failed to connect to Ray at address: $RAY_ADDRESS." >&2; exit 1
    """
    project.write("bin/ray", script).chmod(0o755)
    project.env["PATH"] = f"{project.path}/bin:{project.env['PATH']}"
    before = len(project.ray.jobs())
    project.finish(project.fill_nodes())
    assert (project.path / "lost").exists()
    assert len(project.ray.jobs()) == before + 2


def test_the_tasks_of_a_killed_worker_run_again_and_the_others_go_on(project):
    runner = project.fill_nodes()
    lost = tasks_on(project, "2")
    os.kill(project.pid_of(project.job_on("2")), signal.SIGKILL)
    wait_until(lambda: len(project.starts()) == 6, "a new worker")
    project.finish(runner, again=lost)


def test_ray_job_stop_leaves_nothing_of_a_worker_s_tasks(project):
    runner = project.fill_nodes()
    stopped = tasks_on(project, "2")
    project.ray.call("ray", "job", "stop", project.job_on("2"))
    wait_until(lambda: len(project.starts()) == 6, "a new worker")
    project.finish(runner, again=stopped)


def test_cancel_ends_the_tasks_and_the_jobs(project):
    runner = project.fill_nodes(tasks=6)
    project.muster("cancel")
    runner.wait()
    assert project.counts() == {"cancelled": 6}
    wait_until(lambda: not project.ray.queue() and not project.processes(), "the workers' end")
    assert len(project.starts()) == 4


def test_the_tasks_of_a_dead_node_run_on_one_that_joins(project, mended):
    runner = project.fill_nodes()
    lost = tasks_on(project, "2")
    project.ray.control("kill", "2")
    project.ray.control("boot", "3")
    wait_until(lambda: len(tasks_on(project, "3")) == 2, "a worker on the new node")
    project.finish(runner, again=lost)


def test_a_node_that_does_not_see_the_run_folder_is_named(project, mended):
    project.ray.control("kill", "2")
    project.ray.control("boot", "2", str(project.path))
    project.ray.control("boot", "3")
    runner = project.fill_nodes()
    wait_until(lambda: "does not see the run folder" in project.printed())
    assert "node 127.0.0.2" in project.printed() and "at the same path" in project.printed()
    project.finish(runner)
    assert {start.node for start in project.starts()} == {"1", "3"}


def test_a_head_that_restarts_makes_no_task_run_twice_at_once(project, mended):
    runner = project.fill_nodes()
    lost = tasks_on(project, "1")
    project.ray.control("kill", "1")
    try:
        wait_until(lambda: "Ray does not answer" in project.printed())
        assert project.counts() == {"running": 4}
    finally:
        project.ray.control("boot", "1")
    # The new head knows neither worker, but the one on node 2 lives on for a while.
    wait_until(lambda: "is gone" in project.printed(), "word of the head's worker")
    project.finish(runner, again=lost)
