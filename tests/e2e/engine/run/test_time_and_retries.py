"""Time limits, and further attempts after a failure."""

from pathlib import Path

from harness import hold, wait_until
from mishaps import NOTE_START, crash, exit_of, start_run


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


def test_max_failures_holds_among_quick_tasks_and_a_later_launch_goes_on(project):
    project.campaign("params: {n: {range: [600]}}\nrun: [test, '{{n}}', -lt, 300]")
    said = project.run("--max-failures", 3, "-j", 2, expect=1).stderr
    assert "'max_failures' lets nothing more start" in said
    counts = project.counts()
    assert 3 <= counts["failed"] < 100
    assert counts.keys() == {"done", "failed", "pending"}
    project.run("--max-failures", "none", "--state", "pending", expect=1)
    assert project.counts() == {"done": 300, "failed": 300}
    assert "--max-failures" in project.run("--max-failures", 0, expect=2).stderr


def test_json_has_the_memory_of_the_attempt_that_ran_or_will_run(project):
    project.campaign("memory: '{{ 10 * attempt }}M'\nrun: test {{muster.memory_mb}} = 20")
    project.run(expect=1)
    assert project.planned()[0]["memory_mb"] == 20
    for _ in range(2):
        project.run()
        assert [(task["memory_mb"], task["stale"]) for task in project.tasks()] == [(20, False)]


def test_max_failures_still_starts_what_a_running_server_waits_for(project):
    project.campaign(
        f"""
        max_failures: 1
        steps:
          server: {{run: '{hold("stop")}'}}
          client: {{needs: {{server: started}}, params: {{n: [1, 2]}}, run: "false {{{{n}}}}"}}
          finish: {{needs: {{client: ended}}, over: [], run: touch stop.go}}
          report: {{needs: server, run: "true"}}
        """
    )
    project.run("-j", 2, expect=1)
    states = [task["state"] for task in project.tasks()]
    assert states == ["done", "failed", "failed", "done", "pending"]


def test_max_failures_leaves_a_running_training_the_follower_that_stops_it(project):
    project.campaign(
        """
        max_failures: 1
        steps:
          bad: {run: "false"}
          train:
            run: |
              until grep -q max_failures runner.out; do sleep 0.05; done
              for n in 1 2; do echo $n > {{dir}}/ckpt-$n; done; sleep 1000
            stop: {metric: score.error, goal: min, patience: 1}
          score:
            follow: {step: train, files: ckpt-*}
            run: echo error=$(cat {{file}})
            metrics: {error: 'error=(\\d)'}
        """
    )
    assert exit_of(project.start("run", "c.yaml", "-j", 3)) == 1
    assert project.counts() == {"failed": 1, "stopped": 1, "done": 2}
