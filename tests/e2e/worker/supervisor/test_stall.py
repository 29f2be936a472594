"""Tasks that have gone quiet. tests/unit/probe/usage has the rules of what counts as work."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from gpu_scene import ONE_CARD, Scene
from harness import wait_until
from mishaps import NOTE_START, exit_of, start_run

HANGS_WITH_IDLE_THREADS = """
import os, threading, time
def poll():
    wake_up = os.open(os.devnull, os.O_WRONLY)
    while True:
        os.write(wake_up, b"12345678")
        time.sleep(0.05)
threading.Thread(target=poll).start()
print("waiting for the other ranks")
threading.Event().wait()
"""


def test_a_task_that_hangs_fails_and_is_retried(project):
    project.write("t.py", HANGS_WITH_IDLE_THREADS)
    project.campaign("stall: 2s\nretries: 1\nrun: test {{attempt}} = 2 || python3 t.py")
    assert "stalled: it wrote nothing and used no CPU or GPU for 2" in project.run().stderr
    [task] = project.tasks()
    assert (task["state"], task["attempts"], task["quiet_seconds"]) == ("done", 2, None)
    assert not list(Path(task["dir"]).glob(".*quiet*"))


@pytest.mark.parametrize("code", [0, 85])
def test_a_stalled_task_has_failed_however_it_answers_term(project, code):
    project.campaign(f"stall: 1s\ncheckpoint: true\nrun: trap 'exit {code}' TERM; sleep 999 & wait")
    project.run(expect=1)
    assert project.tasks()[0]["reason"].startswith("stalled")


def test_stall_holds_without_a_runner(project):
    runner = project.start("run", "--stall", "2s", "--", "touch began; sleep 999")
    wait_until((project.path / "began").exists)
    runner.kill()
    project.wait_for_counts(failed=1)
    assert project.tasks()[0]["reason"].startswith("stalled")


# A task that does nothing is the clock: the others go on until it has stalled twice.
WORKERS = """
stall: 2s
steps:
  idle: {run: sleep 999, retries: 1}
  release: {needs: {idle: ended}, run: touch all.go}
"""
WORK = """
import os, sys, time
while not os.path.exists("all.go"):
    exec(sys.argv[1])
"""


def test_any_kind_of_work_keeps_a_task_alive(project):
    project.write("w.py", WORK)
    kinds = {
        "computes": "pass",
        "prints": "print(end='.'); time.sleep(0.2)",
        "writes_here": "open(os.environ['MUSTER_DIR'] + '/f', 'a').write('.'); time.sleep(0.2)",
        "writes_elsewhere": "open('f', 'w').write('step 1'); time.sleep(0.2)",
    }
    steps = [f'  {name}: {{run: [python3, w.py, "{code}"]}}\n' for name, code in kinds.items()]
    project.campaign(WORKERS + "".join(steps))
    project.run("-j", 9, expect=1)
    assert [task["step"] for task in project.tasks("--state", "failed")] == ["idle"]


def test_load_on_its_card_keeps_a_task_alive_and_memory_alone_does_not(project):
    scene = Scene(project, ONE_CARD * 2)
    busy = "gpu_task load 50 sleep 999 & until test -e all.go; do sleep 1; done"
    project.campaign(
        WORKERS
        + f"  busy: {{gpus: 1, run: {busy}}}\n"
        + "  parked: {gpus: 1, run: gpu_task alloc 1G sleep 999}\n"
    )
    scene.run("--grace", "0.1s", expect=1)
    assert [task["step"] for task in project.tasks("--state", "failed")] == ["idle", "parked"]


def test_load_on_a_card_that_a_task_sees_without_reserving_it_keeps_it_alive(project):
    scene = Scene(project, ONE_CARD)
    busy = "gpu_task alloc 1G load 50 sleep 999 & until test -e all.go; do sleep 1; done"
    project.campaign(WORKERS + f"  busy: {{run: {busy}}}\n")
    scene.run("--devices", 0, "--grace", "0.1s", expect=1)
    assert [task["step"] for task in project.tasks("--state", "failed")] == ["idle"]


def test_load_on_such_a_card_counts_while_a_process_waits_for_a_cpu_now_and_then(project):
    scene = Scene(project, ONE_CARD)
    # A process called torchrun is not counted as work, and leaves the other loop next to no time.
    shutil.copy("/bin/sh", project.path / "torchrun")
    project.write("spin", "while :; do :; done")
    project.write(
        "busy",
        """
        gpu_task alloc 1G load 50 sleep 999 &
        ./torchrun spin &
        for pause in 0.5 1; do
          sleep $pause
          timeout -s KILL 2 chrt --idle 0 sh spin || true
        done 2>/dev/null
        """,
    )
    project.campaign(f"stall: 2s\nrun: taskset -c {min(os.sched_getaffinity(0))} sh busy")
    scene.run("--devices", 0, "--grace", "0.1s")
    assert project.tasks()[0]["state"] == "done"


def test_a_suspended_task_does_not_stall(project):
    project.campaign(WORKERS + "  paused: {run: echo $$ >pid; kill -STOP $$}\n")
    runner = project.start("run", "c.yaml", "-j", 9)
    wait_until((project.path / "all.go").exists)
    os.kill(int(project.lines("pid")[0]), signal.SIGCONT)
    assert exit_of(runner) == 1
    assert [task["step"] for task in project.tasks("--state", "failed")] == ["idle"]


def test_status_shows_a_quiet_task_until_it_works_again(project):
    os.mkfifo(project.path / "wake")
    # A process that is suspended stops the clock, so the task stays quiet and never stalls.
    project.campaign(f"""
        stall: 12s
        run: |
          {NOTE_START}
          until test -e {{{{dir}}}}/.usage.quiet; do sleep 1; done
          sleep 999 & kill -STOP $!
          read <wake
          while :; do echo working; sleep 0.2; done
    """)
    start_run(project, 1)
    assert wait_until(lambda: project.tasks()[0]["quiet_seconds"]) >= 6
    page = project.muster("status").stdout
    assert "\nQuiet\n  quiet for " in page
    assert ": task 1 (main)" in page
    (project.path / "wake").write_text("\n")
    wait_until(lambda: project.tasks()[0]["quiet_seconds"] is None)
    assert "uiet" not in project.muster("status").stdout.partition("\n")[2]
