"""Code, lineage and secrets, where tasks start on another host and perhaps with no runner."""

import os
import re
import signal

import pytest
from harness import hold, is_alive, wait_until
from mishaps import exit_of, output_of

TOKEN = "madeup0123456789abcdef"


def detach(project):
    """Also submits what still waits for other tasks. Gives the runner's pid."""
    return int(re.search(r"pid (\d+)", project.run("--detach").stderr)[1])


def values(project, step):
    return [row["v"] for row in project.results("--steps", step)]


@pytest.mark.parametrize("has_runner", [True, False])
def test_a_queued_task_does_not_see_an_edit(on_either, has_runner):
    on_either.write("lib.sh", "v=1\n")
    on_either.write("work.sh", ". ./lib.sh; echo v=$v; echo $v >> made\n")
    on_either.campaign(rf"""
        steps:
          first: {{run: "echo >>started; {hold("edited")}"}}
          second: {{needs: first, run: bash work.sh, metrics: {{v: 'v=(\d+)'}}}}
        """)
    pid = detach(on_either)
    if not has_runner:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: on_either.lines("started"))
    on_either.write("lib.sh", "v=200\n")
    on_either.release("edited")
    on_either.wait_for_counts(done=2)
    wait_until(lambda: not is_alive(pid))
    assert (values(on_either, "second"), on_either.lines("made")) == ([1], ["1"])
    assert not (on_either.path / "made").is_symlink()

    on_either.run("--redo", "code")
    assert values(on_either, "second") == [200]


def test_what_was_submitted_ahead_is_current_until_its_fan_in_changes(on_either):
    on_either.campaign(r"""
        params: {n: [1, 2, 4]}
        steps:
          make: {run: "echo {{n}} > {{dir}}/n"}
          add:
            over: []
            needs: make
            run: for d in {{make.dir}}; do v=$((v + $(cat $d/n))); done; echo v=$v
            metrics: {v: 'v=(\d+)'}
        """)
    pid = detach(on_either)
    wait_until(lambda: not is_alive(pid))
    assert values(on_either, "add") == [7]
    assert not any(task["stale"] for task in on_either.tasks())
    on_either.run("-p", "n=1,2")
    assert [task["step"] for task in on_either.tasks() if task["stale"]] == ["add"]
    on_either.run("-p", "n=1,2", "--redo", "changed")
    assert values(on_either, "add") == [3]


def test_a_secret_reaches_the_job_and_is_not_left_in_the_run(on_either):
    on_either.env["HF_TOKEN"] = TOKEN
    on_either.campaign("params: {t: x}\nrun: echo {{t}} > seen")
    on_either.run("-p", f"t={TOKEN}")
    assert on_either.lines("seen") == [TOKEN]
    files = [path for path in (on_either.path / "runs").rglob("*") if path.is_file()]
    assert [path for path in files if TOKEN.encode() in path.read_bytes()] == []


def test_checkpoints_that_are_rotated_while_their_evaluations_queue_are_all_read(on_either):
    on_either.campaign(rf"""
        steps:
          train:
            run: |
              for n in 1 2 3; do
                echo $n > {{{{dir}}}}/ck-$n; rm -f {{{{dir}}}}/ck-$((n - 1)); {hold("$n")}
              done
              touch trained
          val:
            follow: {{step: train, files: ck-*}}
            run: until [ -e trained ]; do sleep 0.05; done; echo v=$(cat {{{{file}}}})
            max_parallel: 1
            metrics: {{v: 'v=(\d+)'}}
        """)
    runner = on_either.start_run()
    for n in (1, 2, 3):
        wait_until(lambda n=n: len(on_either.tasks_or_none()) == n + 1)
        on_either.release(n)
    assert exit_of(runner) == 0, output_of(on_either)
    assert values(on_either, "val") == [1, 2, 3]
