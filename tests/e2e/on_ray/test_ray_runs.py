"""Runs on a Ray in which nothing goes wrong, and what keeps a run from starting."""

import json
import os
import re
import shutil

import pytest
from fake_gpus import Card, FakeGpus
from harness import BUILD, hold, wait_until
from manual import Reader, sessions_of
from manual_scenes import set_scene

NOWHERE = "http://127.0.0.1:1"


def files_with(project, text):
    files = [path for path in (project.path / "runs").rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]


def test_a_sweep_fills_the_cards_of_both_nodes(project):
    root = project.ray.root
    nodes = [FakeGpus(BUILD, root / f"gpus{n}", [Card(), Card()]) for n in (1, 2)]
    project.campaign(f"""
        params: {{n: {{range: 6}}}}
        gpus: 1
        ray:
          setup:
            - export LD_LIBRARY_PATH={nodes[0].env["LD_LIBRARY_PATH"]}
            - export FAKE_GPUS={root}/gpus$TEST_NODE XDG_RUNTIME_DIR={root}/gpus$TEST_NODE
        run: |
          echo $TEST_NODE $CUDA_VISIBLE_DEVICES >>starts
          {hold("all")}
    """)
    runner = project.start_run()
    wait_until(lambda: len(project.lines("starts")) == 4, "a task on each card")
    assert len(set(project.lines("starts"))) == 4
    project.release("all")
    assert runner.wait() == 0
    assert len(project.lines("starts")) == 6

    nodes = json.loads(project.ray.call("ray", "list", "nodes", "--format=json"))
    names = {f"{n['node_name']}-{n['node_id'][:6]}" for n in nodes if n["state"] == "ALIVE"}
    assert {task["host"] for task in project.tasks()} == names
    wait_until(lambda: not project.ray.queue(), "the workers' end")


def test_a_task_has_the_shell_s_variables_and_the_token_is_stored_nowhere(project):
    token = project.ray.token()
    del project.env["RAY_AUTH_TOKEN_PATH"]
    project.env |= {
        "RAY_AUTH_TOKEN": token,
        "COPY": f"Bearer {token}",
        "RAY_JOB_HEADERS": '{"X-Gate": "sesame-1"}',
        "RAY_API_SERVER_ADDRESS": "http://127.0.0.1:8265/",
        "RAY_ADDRESS": "http://me:sesame-2@127.0.0.1:1",
        "TWO_LINES": "a 'b'\n$c",
        "BASH_FUNC_greet%%": "() { echo hello; }",
    }
    project.campaign(f"""
        ray: {{setup: 'PATH=/set/up:$PATH'}}
        run: |
          env; greet >greeting; nice >niceness; env -0 >part; mv part seen
          {hold("all")}
    """)
    runner = project.start_run()
    wait_until((project.path / "seen").exists, "the task")
    assert files_with(project, "TWO_LINES=a 'b'\n$c\0")
    assert files_with(project, token) + files_with(project, "sesame") == []
    project.release("all")
    assert runner.wait() == 0
    assert files_with(project, token) + files_with(project, "sesame") == []
    assert not re.search(f"{token}|sesame", json.dumps(project.ray.jobs()) + project.printed())

    seen = dict(e.split("=", 1) for e in (project.path / "seen").read_text().split("\0") if e)
    assert seen["TWO_LINES"] == "a 'b'\n$c"
    assert seen["HOME"] == str(project.path)
    assert seen["PATH"] == f"/set/up:{project.env['PATH']}"
    assert seen["RAY_ADDRESS"] == "local"
    assert "PYTHONBREAKPOINT" not in seen
    assert project.lines("greeting") + project.lines("niceness") == ["hello", str(os.nice(0))]


@pytest.mark.parametrize("address", ["127.0.0.1:6379", None])
def test_a_setting_chooses_the_node_at_any_form_of_address(project, address):
    del project.env["RAY_ADDRESS"]
    project.campaign("{params: {n: [1, 2]}, ray: {resources: room2=1}, run: echo $TEST_NODE >>on}")
    before = len(project.ray.jobs())
    project.run(env={"RAY_ADDRESS": address} if address else {})
    assert project.lines("on") == ["2", "2"]
    assert len(project.ray.jobs()) == before + 1


def test_workers_of_a_given_size_go_where_ray_puts_them(project):
    runner = project.fill_nodes("--workers", 4, "--per-worker", "cpus=1")
    assert len({start.job for start in project.starts()}) == 4
    project.finish(runner)


def test_a_dry_run_shows_the_submissions_and_makes_none(project):
    project.campaign("{params: {n: {range: 8}}, run: 'true'}")
    before = len(project.ray.jobs())
    shown = project.run("--dry-run").stdout
    assert "ray job submit" in shown and "--entrypoint-num-cpus=2" in shown
    assert "node:127.0.0.1" in shown and "node:127.0.0.2" in shown
    assert len(project.ray.jobs()) == before


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"RAY_AUTH_TOKEN": "not-the-token"}, "Invalid authentication token.*get-auth-token"),
        ({"RAY_AUTH_TOKEN_PATH": ""}, "has no token.*get-auth-token"),
        ({"RAY_ADDRESS": "http://me:sesame@127.0.0.1:1"}, f"Failed to .*{NOWHERE}.*RAY_ADDRESS"),
    ],
)
def test_a_cluster_that_cannot_be_used_is_an_error_at_once(project, env, words):
    project.campaign("run: touch ran")
    printed = project.run(env=env, expect=2).stderr
    assert re.search(words, printed, re.DOTALL), printed
    assert "sesame" not in printed and files_with(project, "sesame") == []


def test_a_run_goes_on_once_its_address_is_mended_and_then_remembers_it(project):
    project.campaign("run: echo once >>ran")
    project.run(env={"RAY_ADDRESS": NOWHERE}, expect=2)
    project.run()
    project.campaign("{params: {n: [1]}, run: 'echo $TEST_NODE >>ran'}")
    del project.env["RAY_ADDRESS"]
    project.write("bin/ray", '#!/bin/sh\necho "$RAY_ADDRESS" >>asked; exit 1').chmod(0o755)
    project.run(env={"PATH": f"{project.path}/bin:{project.env['PATH']}"}, expect=2)
    assert set(project.lines("asked")) == {project.ray.env["RAY_ADDRESS"]}


def test_the_manual_s_commands_work(project):
    reader = Reader(project)
    set_scene(reader, "ray.md")
    sweep = project.path / "sweep.yaml"
    sweep.write_text(sweep.read_text().replace("gpus: 1/2", ""))
    for session in sessions_of("ray.md"):
        shutil.rmtree(project.path / "runs", ignore_errors=True)
        for command in session:
            reader.type(command)
        assert project.counts().keys() == {"done"}
