"""`muster profile` measures a command without getting in its way."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from gpu_scene import TWO_CARDS, Scene
from harness import REPOSITORY, wait_until
from mishaps import exit_of, output_of

WORKLOADS = REPOSITORY / "tests/e2e/support/workloads.py"


def test_input_output_and_the_exit_code_pass_through(project):
    with project.write("in.txt", "a b\n").open() as text:
        result = project.muster("profile", "--", "sh", "-c", "cat; exit 7", stdin=text, expect=7)
    assert result.stdout == "a b\n"
    assert "too short to judge" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_signals_reach_the_command(project, number):
    script = (
        f"import signal; mask = [{int(number)}]; signal.pthread_sigmask(signal.SIG_BLOCK, mask);"
        "open('ready', 'w'); signal.sigwait(mask); exit(9)"
    )
    profiler = project.start("profile", "--", sys.executable, "-c", script)
    wait_until((project.path / "ready").exists)
    profiler.send_signal(number)
    assert exit_of(profiler) == 9
    assert "at the peak" in output_of(project)


def test_exit_codes_are_a_shells(project):
    project.muster("profile", "--", "sh", "-c", "kill -9 $$", expect=137)
    assert "cannot run" in project.muster("profile", "--", "no-such-program", expect=127).stderr


def test_the_summary_and_the_saved_trace_agree_with_the_program(project):
    options = ["--interval", "20ms", "-o", "t.csv"]
    text = project.muster("profile", *options, "--", sys.executable, WORKLOADS, "burn").stderr
    own = json.loads(project.lines("counts.json")[0])["cpu"]
    user, system = map(float, re.search(r"([\d.]+) s user, ([\d.]+) s system", text).groups())
    assert user + system == pytest.approx(own, rel=0.05)
    assert re.search("CPU +[▁-█]{2}", text)

    rows = list(csv.DictReader(project.lines("t.csv")))
    ends = [0, *(float(row["seconds"]) for row in rows)]
    sampled = sum(
        (float(row["cpu_user"]) + float(row["cpu_system"])) * (end - start)
        for row, start, end in zip(rows, ends, ends[1:])
    )
    assert sampled == pytest.approx(own, rel=0.1)  # Less the time after the last sample.
    assert "findings" in json.loads(project.muster("advise", "t.csv", "--json").stdout)


def test_only_the_cards_that_the_command_used_are_shown(project):
    scene = Scene(project, TWO_CARDS)
    scene.stranger("--card 0 alloc 8G load 60")
    task = ["gpu_task", "--card", "1", "alloc", "3G", "load", "40", "seen", "3"]
    text = project.muster("profile", "--interval", "20ms", "--", *task).stderr
    assert "GPU 0" not in text
    assert re.search(r"GPU 1 .*\n +memory .* 3 GiB of 24 GiB", text)


def test_a_command_that_uses_no_card_is_told_so(project):
    Scene(project, TWO_CARDS)
    wait = "until [ -s t.csv ]; do sleep 0.02; done"
    text = project.muster("profile", "-o", "t.csv", "--", "sh", "-c", wait).stderr
    assert "not seen on any of 2 cards" in text
    assert "gpu0" not in project.lines("t.csv")[0]


def test_a_saved_trace_survives_a_kill_and_a_command_that_cannot_start(project):
    profiler = project.start("profile", "--interval", "20ms", "-o", "t.csv", "--", "sleep", 1000)
    wait_until(lambda: len(project.lines("t.csv")) > 3, "samples")
    profiler.kill()
    profiler.wait()
    project.muster("profile", "-o", "t.csv", "--", "no-such-program", expect=127)
    assert len(project.lines("t.csv")) > 3


def test_a_trace_sent_to_stdout_follows_what_is_there(project):
    assert exit_of(project.start("profile", "-o", "/dev/stdout", "--", "echo", "first")) == 0
    lines = project.lines("runner.out")
    assert lines[0] == "first"
    assert any(line.startswith("seconds,") for line in lines)


def test_a_hang_up_reaches_the_command_when_muster_leads_the_session(project):
    terminal, ours = os.openpty()
    script = "trap 'exit 9' HUP; touch ready; while :; do sleep 0.02; done"
    profiler = project.start(
        "profile", "--", "sh", "-c", script, prefix=["setsid", "--ctty"], stdin=ours
    )
    os.close(ours)
    wait_until((project.path / "ready").exists)
    os.close(terminal)
    assert exit_of(profiler) == 9


def test_a_running_process_is_watched_until_it_ends(project):
    script = "open('ready', 'w'); input(); import workloads; workloads.burn()"
    target = subprocess.Popen(
        [sys.executable, "-B", "-c", script],
        cwd=project.path,
        env={**project.env, "PYTHONPATH": str(WORKLOADS.parent)},
        stdin=subprocess.PIPE,
    )
    wait_until((project.path / "ready").exists)
    profiler = project.start("profile", "--pid", target.pid, "--interval", "20ms")
    status = Path(f"/proc/{profiler.pid}/status")
    wakes = re.compile(r"^voluntary_ctxt_switches:\s*(\d+)", re.MULTILINE)
    wait_until(lambda: int(wakes.search(status.read_text())[1]) > 20, "its first samples")
    target.communicate(b"\n")
    assert exit_of(profiler) == 0
    assert float(re.search(r"([\d.]+) s user", output_of(project))[1]) > 0.3


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["touch", "ran"],
        ["--interval", "1ms", "--", "touch", "ran"],
        ["-o", "no/such/t.csv", "--", "touch", "ran"],
        ["--pid", "99999999"],
    ],
)
def test_bad_usage_runs_nothing(project, args):
    assert "hint:" in project.muster("profile", *args, expect=2).stderr
    assert not (project.path / "ran").exists()


def test_a_trace_replaces_an_earlier_trace_and_no_other_file(project):
    project.write("train.py", "print(1)")
    refusal = project.muster("profile", "-o", "train.py", "--", "touch", "ran", expect=2)
    assert "is not a trace that Muster wrote" in refusal.stderr
    assert (project.path / "train.py").read_text().strip() == "print(1)"
    assert not (project.path / "ran").exists()
    for _ in range(2):
        project.muster("profile", "-o", "trace.csv", "--", "true")
