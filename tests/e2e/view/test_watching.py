"""What the user sees of a run: its progress, `muster status` and `muster logs`."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios

import pytest
from harness import hold, wait_until

COLOUR = re.compile(r"\x1b\[[0-9;]*m")

FAILING = """
    params: {n: [1, 2]}
    run: |
      echo out {{n}}
      seq -f 'line %g' 100 >&2
      exit {{3 * (n - 1)}}
"""

HELD = f"""
    params: {{n: [1, 2, 3]}}
    run: |
      echo before {{{{n}}}}
      test {{{{n}}}} = 1 || {hold("rest")}
      echo after {{{{n}}}}
"""


class Terminal:
    """Runs the program on a pseudo-terminal."""

    def __init__(self, project, *args, **env):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        os.set_blocking(self._master, False)
        project.env.pop("NO_COLOR", None)
        self._process = project.start(
            *args, stdout=slave, stderr=slave, env={"TERM": "xterm", **env}
        )
        os.close(slave)
        self._shown = b""

    def text(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self._master, 1 << 16):
                self._shown += chunk
        return self._shown.decode(errors="replace")

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, COLOUR.sub("", self.text())), pattern)

    def finish(self):
        wait_until(lambda: self.text() and self._process.poll() is not None, "the program's end")
        text = self.text()
        os.close(self._master)
        assert self._process.returncode == 0, text
        return text


def test_a_pipe_gets_a_plain_line_for_each_task_and_nothing_on_stdout(project):
    project.campaign("params: {n: [1, 2]}\nrun: echo m={{n}}\nmetrics: {m: 'm=(.)'}")
    result = project.run("-j", 1)
    assert result.stdout == ""
    assert "\x1b" not in result.stderr
    lines = re.findall(r"^\[(\d)/2\] done task .*n=(\d).*: m=(\d)$", result.stderr, re.MULTILINE)
    assert lines == [("1", "1", "1"), ("2", "2", "2")]


def test_a_terminal_gets_live_progress_with_the_time_left(project):
    project.campaign(HELD)
    terminal = Terminal(project, "run", "c.yaml", "-j", 1)
    terminal.wait_for(r"1/3 .* left")
    terminal.wait_for("1 done, 1 running, 1 pending")
    project.release("rest")
    text = terminal.finish()
    assert COLOUR.search(text)
    assert "c: 3 done in" in COLOUR.sub("", text)


def test_no_color_is_honoured(project):
    project.campaign("run: 'true'")
    assert not COLOUR.search(Terminal(project, "run", "c.yaml", NO_COLOR="1").finish())
    assert not COLOUR.search(Terminal(project, "results", NO_COLOR="1").finish())
    assert COLOUR.search(Terminal(project, "results").finish())


def test_quiet_tells_only_of_failures(project):
    project.campaign(FAILING)
    assert project.run("--quiet", 1).stderr == ""
    assert "line 100" in project.run("--quiet", expect=1).stderr


def test_a_failure_shows_its_code_the_end_of_its_stderr_and_its_log(project):
    project.campaign(FAILING)
    for text in [project.run(expect=1).stderr, project.muster("status").stdout]:
        assert "exit code 3" in text
        assert "line 100\n" in text
        assert "line 50\n" not in text
        (log,) = re.findall(r"log: (.*)", text)
        assert len(project.lines(log)) == 100


def test_status_tells_who_runs_and_why_tasks_wait(project):
    project.campaign(HELD)
    runner = project.start("run", "c.yaml", "--cpus", 1)
    project.wait_for_counts(done=1, running=1, pending=1)
    assert str(runner.pid) in project.muster("status").stdout
    wait_until(lambda: "1 task of main: waiting for 1 CPU" in project.muster("status").stdout)
    project.release("rest")
    assert runner.wait() == 0
    assert "finished" in project.muster("status").stdout


def test_status_watches_until_the_run_ends(project):
    project.campaign(HELD)
    project.start("run", "c.yaml", "-j", 1)
    project.wait_for_counts(done=1, running=1, pending=1)
    terminal = Terminal(project, "status", "--watch")
    terminal.wait_for("1 running")
    project.release("rest")
    assert "3 done" in terminal.finish().rpartition("\x1b[?1049l")[2]


def test_without_a_name_commands_mean_the_latest_launch(project):
    for name in ["a", "b", "a"]:
        project.muster("run", "--name", name, "--", "true")
        assert project.status()["name"] == name


def test_logs_name_each_task_and_stream(project):
    project.campaign(FAILING)
    project.run(expect=1)
    assert project.muster("logs", "--state", "failed", "--tail", 1).stdout.splitlines() == [
        "==> task 2 (main n=2) stdout <==",
        "out 2",
        "==> task 2 (main n=2) stderr <==",
        "line 100",
    ]


def test_the_tail_of_a_progress_bar_is_its_last_drawing(project):
    project.campaign(r"run: echo begin; printf '\r%d%%' $(seq 100)")
    project.run()
    assert project.muster("logs", "--stdout", "-n", 3).stdout == "begin\n100%"


@pytest.mark.parametrize(("stream", "descriptor"), [("--stdout", 1), ("--stderr", 2)])
def test_one_stream_of_one_task_is_exactly_its_bytes(project, stream, descriptor):
    project.campaign(rf"run: printf 'a\0\377\033[1m' >&{descriptor}")
    project.run()
    assert os.fsencode(project.muster("logs", stream).stdout) == b"a\0\xff\x1b[1m"


def test_following_prints_each_line_once_and_ends_with_the_run(project):
    project.campaign(HELD)
    project.start("run", "c.yaml", "-j", 1)
    project.wait_for_counts(done=1, running=1, pending=1)
    with open(project.path / "followed", "wb") as followed:
        follower = project.start("logs", "--follow", stdout=followed)
    wait_until(lambda: "before 2" in project.lines("followed"))
    project.release("rest")
    assert follower.wait() == 0
    lines = [line for line in project.lines("followed") if not line.startswith("==>")]
    assert lines == [f"{when} {n}" for n in (1, 2, 3) for when in ("before", "after")]
