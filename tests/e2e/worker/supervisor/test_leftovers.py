"""However a task ends, nothing that it started is left."""

import signal

import pytest
from harness import hold, is_alive
from mishaps import crash, exit_of, wait_for_death, wait_for_lines

STRAYS = 6


def straying_campaign(project, ending, more=""):
    project.write("stray.sh", f"echo $$ >> strays; TEST_PROJECT={project.path} exec sleep 1000")
    project.campaign(
        f"""
        {more}
        run: |
          echo $PPID > supervisor
          touch strays
          sh stray.sh &
          setsid -f sh stray.sh
          (setsid sh -c '(env -i /bin/sh stray.sh &)' &)
          nohup sh stray.sh &
          (trap '' TERM; setsid -f sh stray.sh)
          sh -c 'echo $$ >> strays; kill -STOP $$' &
          until [ $(wc -l < strays) = {STRAYS} ]; do sleep 0.01; done
          {ending}
        """
    )


def survivors(project):
    strays = project.lines("strays")
    assert strays
    return [pid for pid in map(int, strays) if is_alive(pid)]


def start(project):
    runner = project.start("run", "c.yaml", "--grace", "0.2s")
    wait_for_lines(project, "strays", STRAYS)
    return runner


@pytest.mark.parametrize(("ending", "code"), [("true", 0), ("exit 3", 3), ("kill -9 $$", 137)])
def test_nothing_is_left_after_a_task_ends(project, ending, code):
    straying_campaign(project, ending)
    project.run("--grace", "0.2s", expect=min(code, 1))
    assert survivors(project) == []
    assert project.processes() == []
    assert project.tasks()[0]["exit_code"] == code


def test_nothing_is_left_after_a_timeout(project):
    straying_campaign(project, hold("never"), more="time: 2s")
    assert "timed out" in project.run("--grace", "0.2s", expect=1).stderr
    assert survivors(project) == []


@pytest.mark.parametrize("has_runner", [True, False], ids=["runner", "no runner"])
def test_nothing_is_left_once_cancel_returns(project, has_runner):
    straying_campaign(project, hold("never"))
    runner = start(project)
    if not has_runner:
        crash(runner)
    project.muster("cancel")
    assert survivors(project) == []


def test_nothing_is_left_after_ctrl_c(project):
    straying_campaign(project, hold("never"))
    runner = start(project)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert survivors(project) == []


def test_nothing_is_left_by_a_task_that_ends_without_a_runner(project):
    straying_campaign(project, hold("all"))
    crash(start(project))
    project.release("all")
    wait_for_death(int(project.lines("supervisor")[0]))
    assert survivors(project) == []
    assert project.counts() == {"done": 1}


def test_next_task_starts_only_when_the_leftovers_are_gone(project):
    project.campaign(
        """
        repeats: 3
        run: |
          exec 9> lock; flock --nonblock 9
          trap '' TERM; setsid -f sleep 1000
        """
    )
    project.run("-j", 1, "--grace", "0.1s")


def test_leftover_that_keeps_forking_is_caught(project):
    project.write(
        "hop.sh",
        """
        trap '' TERM; sleep 0.005
        if [ $1 -gt 0 ]; then setsid -f sh hop.sh $(($1 - 1)); else touch tired; fi
        """,
    )
    project.campaign("run: exec 9> lock; flock 9; sh hop.sh 3000")
    project.run("--grace", "0.1s")
    assert not (project.path / "tired").exists()
    project.campaign("run: flock --nonblock lock true")
    project.run("--new")


def test_task_that_signals_its_own_group_harms_no_other(project):
    project.campaign(
        """
        params: {n: [0, 1]}
        run: if [ {{n}} = 0 ]; then kill -9 0; fi
        """
    )
    project.run("-j", 1, expect=1)
    assert [(task["exit_code"], task["attempts"]) for task in project.tasks()] == [(137, 1), (0, 1)]
