"""Time limits, and further attempts after a failure."""

from pathlib import Path

from harness import hold, wait_until
from mishaps import NOTE_START, crash, start_run


def test_task_over_its_time_limit_fails_and_says_so(project):
    project.campaign(f"time: 0.2s\nrun: {hold('never')}")
    assert "timed out" in project.run(expect=1).stderr
    [task] = project.tasks()
    assert task["state"] == "failed"
    assert "time limit" in task["reason"]


def test_task_that_exits_with_zero_when_its_time_is_up_has_still_failed(project):
    project.campaign(f"time: 0.5s\nrun: trap 'exit 0' TERM; {hold('never')}")
    project.run(expect=1)
    assert "timed out" in project.tasks()[0]["reason"]


def test_time_limit_holds_without_a_runner(project):
    project.campaign(f"time: 1s\nrun: {NOTE_START}; {hold('never')}")
    runner = start_run(project, 1)
    runner.kill()
    wait_until(lambda: not project.processes(), "the task to be ended")
    assert "timed out" in project.tasks()[0]["reason"]


def test_time_limit_of_one_task_does_not_strike_the_next(project):
    project.campaign(
        """
        steps:
          quick: {time: 1s, run: [sleep, 0]}
          slow: {needs: {quick: ended}, run: [sleep, 1.2]}
        """
    )
    project.run("-j", 1, expect=None)
    assert project.tasks()[1]["state"] == "done"


def test_timeout_is_retried(project):
    project.campaign(f"time: 0.1s\nretries: 2\nrun: {hold('never')}")
    project.run(expect=1)
    assert project.tasks()[0]["attempts"] == 3


def test_retry_keeps_the_folder_and_the_earlier_logs(project):
    project.campaign(
        """
        retries: 5
        run: |
          echo {{attempt}} $MUSTER_ATTEMPT | tee -a {{dir}}/checkpoint
          [ $(wc -l < {{dir}}/checkpoint) = 3 ]
        """
    )
    project.run()
    [task] = project.tasks()
    assert task["attempts"] == 3
    logs = {log.name: log.read_text() for log in Path(task["dir"]).glob("stdout*")}
    assert logs == {"stdout.1.log": "1 1\n", "stdout.2.log": "2 2\n", "stdout.log": "3 3\n"}


def test_failure_without_a_runner_is_retried_by_the_next(project):
    project.campaign(f"retries: 1\nrun: {NOTE_START}; {hold('all')}; [ $MUSTER_ATTEMPT = 2 ]")
    crash(start_run(project, 1))
    project.release("all")
    project.wait_for_counts(pending=1)
    assert "exit code 1" in project.tasks()[0]["reason"]
    project.run()
    assert len(project.lines("starts")) == 2
