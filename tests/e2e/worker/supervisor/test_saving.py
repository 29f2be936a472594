"""`checkpoint`: a task is asked to save before it is ended, and may ask to be started again."""

import signal

import pytest
from harness import hold
from mishaps import crash, exit_of, start_adopter, wait_for_lines

# Saves when it is asked to, and is content once it finds what it saved.
TRAINER = """
    import contextlib, os, signal, sys, time

    state = os.environ["MUSTER_DIR"] + "/state"
    if os.path.exists(state):
        sys.exit(0)

    def save(*_):
        with open(state, "w"), open("saves", "a") as saves:
            print("trainer" if os.getpid() == first else "worker", file=saves)
        if os.getpid() == first:
            os.close(dismissal)
            with contextlib.suppress(ChildProcessError):
                os.wait()
        os._exit(85)

    first = os.getpid()
    orders, dismissal = os.pipe()
    signal.signal(getattr(signal, "SIG" + sys.argv[1]), save)
    if os.fork() == 0:
        with open("began", "a") as began:
            print("x", file=began)
        os.close(dismissal)
        os.read(orders, 1)
        os._exit(0)
    while True:
        time.sleep(0.02)
    """


def saving(project, run="python3 train.py USR1", rule="{signal: USR1, grace: 100s}", more=""):
    project.write("train.py", TRAINER)
    project.campaign(f"run: |\n  {run}\ncheckpoint: {rule}\n{more}")


def start_training(project):
    runner = project.start("run", "c.yaml")
    wait_for_lines(project, "began", 1)
    return runner


def state_and_attempts(project):
    (task,) = project.tasks()
    return task["state"], task["attempts"]


@pytest.mark.early
def test_a_task_saves_before_its_time_limit_and_goes_on_from_there(project):
    saving(project, "python3 -S train.py USR1", more="time: 8s")
    project.run()
    assert project.lines("saves") == ["trainer"]
    assert state_and_attempts(project) == ("done", 2)


def test_a_task_that_does_not_handle_the_signal_times_out_and_is_not_killed_by_it(project):
    saving(project, hold("never"), more="time: 0.4s")
    project.run(expect=1)
    assert "timed out" in project.tasks()[0]["reason"]


@pytest.mark.parametrize("how", ["cancel", "interrupt", "cancel with no runner"])
def test_a_cancelled_task_saves_first_and_a_resume_goes_on_from_there(project, how):
    saving(project)
    runner = start_training(project)
    if how == "cancel with no runner":
        crash(runner)
    if how == "interrupt":
        runner.send_signal(signal.SIGINT)
    else:
        project.muster("cancel")
    exit_of(runner)
    assert project.lines("saves") == ["trainer"]
    assert state_and_attempts(project) == ("cancelled", 1)
    project.run()
    assert state_and_attempts(project) == ("done", 2)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("USR1", "echo before; python3 train.py USR1 | cat; touch after"),
        ("USR1", "trap 'touch tidied' EXIT; python3 train.py USR1; touch after"),
        ("TERM", "trap 'touch tidied' EXIT; python3 train.py TERM; touch after"),
        ("INT", "echo before; python3 train.py INT; touch after"),
        ("INT", "sh -c 'python3 train.py INT; exit $?'; touch after"),
    ],
)
def test_the_signal_reaches_a_trainer_inside_a_shell_script(project, name, script):
    saving(project, script, f"{{signal: {name}, grace: 60s}}")
    start_training(project)
    project.muster("cancel")
    assert project.lines("saves") == ["trainer"]
    assert project.tasks()[0]["exit_code"] == 85
    assert not (project.path / "after").exists()


@pytest.mark.parametrize("tidy", ["", "trap 'touch tidied' EXIT;"])
def test_a_script_with_a_trap_of_its_own_gets_the_signal(project, tidy):
    trap = "trap 'echo script >> saves; exit 85' USR1"
    saving(project, f"{tidy} {trap}; echo x >> began; {hold('never')}")
    start_training(project)
    project.muster("cancel")
    assert project.lines("saves") == ["script"]


def test_a_shell_that_blocks_the_signal_as_it_does_to_fork_is_not_taken_to_wait_for_it(project):
    script = "env --default-signal=USR1 python3 train.py USR1; touch after"
    saving(project, f"env --block-signal=USR1 bash -c '{script}'", "{grace: 20s}")
    start_training(project)
    project.muster("cancel")
    assert project.lines("saves") == ["trainer"]


def test_a_child_that_has_only_some_of_the_scripts_handlers_left_does_not_get_the_signal(project):
    traps = "trap 'touch tidied' EXIT; trap 'echo script >> saves; exit 85' USR1"
    child = "(trap 'echo child >> saves; exit' USR1; echo x >> began; while :; do :; done)"
    saving(project, f"{traps}; {child} & wait")
    start_training(project)
    project.muster("cancel")
    assert project.lines("saves") == ["script"]


def test_a_task_that_never_finishes_saving_is_ended_after_its_grace(project):
    run = f"trap true USR1; echo x >> began; {hold('never')}"
    saving(project, run, "{grace: 0.3s}")
    start_training(project)
    project.muster("cancel")
    assert state_and_attempts(project) == ("cancelled", 1)


def test_the_exit_code_restarts_a_task_in_its_folder_without_using_retries(project):
    run = "echo {{attempt}} >> {{dir}}/log; case {{attempt}} in 1|2|4) exit 7;; 3) exit 1;; esac"
    saving(project, run, "{exit_code: 7}", "retries: 1")
    project.run()
    assert project.lines(project.tasks()[0]["dir"] + "/log") == list("12345")
    assert state_and_attempts(project) == ("done", 5)


def test_without_checkpoint_the_exit_code_is_a_failure(project):
    project.campaign("run: exit 85")
    project.run(expect=1)
    assert state_and_attempts(project) == ("failed", 1)


def test_a_task_that_only_ever_asks_to_start_again_fails_in_the_end(project):
    saving(project, "exit 85", "true")
    project.run(expect=1)
    assert "asked to be started again" in project.tasks()[0]["reason"]


def test_an_adopted_task_is_started_again_when_it_asks(project):
    saving(project, f"echo x >> began; {hold('on')}; test {{{{attempt}}}} = 2 || exit 85")
    crash(start_training(project))
    runner = start_adopter(project)
    project.release("on")
    assert exit_of(runner) == 0
    assert state_and_attempts(project) == ("done", 2)


def test_metrics_span_the_attempts_of_a_task_that_saves(project):
    metrics = "metrics: {total: {pattern: 'n=(\\d+)', reduce: sum}}"
    saving(project, "echo n={{attempt}}; test {{attempt}} = 3 || exit 85", more=metrics)
    project.run()
    assert project.tasks()[0]["metrics"] == {"total": 6}


def test_patience_counts_across_the_attempts_of_a_task_that_saves(project):
    saving(
        project,
        f"echo loss={{{{attempt}}}}; test {{{{attempt}}}} = 3 || exit 85; {hold('never')}",
        more="metrics: {loss: 'loss=(\\d+)'}\nstop: {metric: loss, goal: min, patience: 2}",
    )
    project.run()
    assert state_and_attempts(project) == ("stopped", 3)
