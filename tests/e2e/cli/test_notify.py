"""`notify`: when it is run, what it is told, and that it cannot disturb a run."""

import email.policy
import json
import mailbox
import re
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import REPOSITORY, hold, is_alive, wait_until
from installing import need
from jube_runs import define
from manual import blocks_of
from pipelines import edit, wait_for_file
from small_disk import SmallDisk
from submit_files import write_job

RECORD = "notify: cat >> notices"


def notices(project):
    return [json.loads(line) for line in project.lines("notices")]


def story(project):
    return [(one["event"], one["outcome"], one["counts"]) for one in notices(project)]


def configure(project, text=RECORD):
    project.write(".config/muster/config.yaml", text)


def test_it_is_told_of_the_first_failure_while_the_run_goes_on_and_of_the_end(project):
    project.campaign(f"""
        {RECORD}
        params: {{n: [1, 2, 3, 4]}}
        run: |
          if [ {{{{n}}}} = 3 ]; then {hold("told")}; fi
          echo loss=0.{{{{n}}}}; exit $(( {{{{n}}}} % 2 ? 0 : {{{{n}}}} ))
        metrics: {{loss: 'loss=(\\S+)'}}
        """)
    runner = project.start("run", "c.yaml", "-j", 1)
    wait_until(lambda: project.lines("notices"))
    project.release("told")
    assert runner.wait() == 1
    first, end = notices(project)
    assert (first["event"], first["outcome"], first["counts"]["failed"]) == ("failure", None, 1)
    assert first["text"].startswith("c: task 2 (main n=2) failed: exit code 2")
    assert (end["event"], end["outcome"], end["name"]) == ("end", "failed", "c")
    assert (end["dir"], end["counts"]) == (str(project.path / "runs/c"), {"done": 2, "failed": 2})
    assert [(one["id"], one["reason"]) for one in end["failures"]] == [
        (2, "exit code 2"),
        (4, "exit code 4"),
    ]
    assert end["best"] == {"step": "main", "metric": "loss", "goal": "min", "value": 0.1}
    assert end["seconds"] > first["seconds"] > 0
    assert re.fullmatch(r"c failed after \S+: 2 done, 2 failed; best loss 0.1", end["text"])


def test_a_retry_that_succeeds_is_no_failure(project):
    project.campaign(f"{RECORD}\nretries: 1\nrun: test {{{{attempt}}}} = 2")
    project.run()
    assert story(project) == [("end", "succeeded", {"done": 1})]


def test_it_is_told_when_max_failures_ends_the_run(project):
    project.campaign(f"{RECORD}\nmax_failures: 1\nrepeats: 3\nrun: 'false'")
    project.run("-j", 1, expect=1)
    assert story(project)[1:] == [("end", "failed", {"failed": 1, "pending": 2})]


@pytest.mark.parametrize("way", ["cancel", signal.SIGINT, signal.SIGTERM])
def test_it_is_told_of_an_interruption(project, way):
    project.campaign(f"{RECORD}\nrun: touch began; {hold('never')}")
    runner = project.start("run", "c.yaml")
    wait_for_file(project, "began")
    project.muster("cancel") if way == "cancel" else runner.send_signal(way)
    assert runner.wait() == 130
    assert story(project) == [("end", "interrupted", {"cancelled": 1})]


def test_it_is_told_of_a_full_disk(project):
    disk = SmallDisk(project)
    project.campaign(f"{RECORD}\nrepeats: 2\nrun: cat /dev/zero > {{{{dir}}}}/big")
    project.run("-j", 1, prefix=disk.prefix, expect=3)
    disk.close()
    (end,) = notices(project)
    assert end["outcome"] == "error"
    assert re.search("full|space", end["error"]) and end["error"][:40] in end["text"]


def test_a_detached_run_that_is_fed_tells_of_its_end_once(project):
    project.campaign(f"{RECORD}\nparams: {{n: [1, 2]}}\nrun: {hold('end')}")
    pid = int(re.search(r"pid (\d+)", project.run("--detach").stderr)[1])
    edit(project, "[1, 2]", "[1, 2, 3]")
    project.run("--detach")
    project.release("end")
    wait_until(lambda: not is_alive(pid))
    assert story(project) == [("end", "succeeded", {"done": 3})]


def test_a_dry_run_and_a_refused_launch_tell_nothing(project):
    project.campaign(f"{RECORD}\nrun: 'true'")
    project.run("--dry-run")
    project.run("--steps", "absent", expect=2)
    assert notices(project) == []


@pytest.mark.parametrize("file", ["c.yaml", "job.sub", "b.yaml", "s.sh", "w.yaml", "--"])
def test_the_config_file_s_command_holds_for_every_format(project, file):
    configure(project)
    project.campaign("run: 'true'")
    write_job(project, "true")
    define(project, "step: {name: s, do: 'true'}")
    project.write("s.sh", "#!/bin/sh\n#SBATCH --time=5\ntrue\n")
    project.write("w.py", "")
    project.write("w.yaml", "program: w.py\nmethod: grid\nparameters: {a: {values: [1]}}")
    project.muster("run", file, *["true"] * (file == "--"))
    assert story(project) == [("end", "succeeded", {"done": 1})]


@pytest.mark.parametrize(("own", "told"), [("false", []), ("[touch, own file]", ["own file"])])
def test_a_campaign_overrules_the_config_file(project, own, told):
    configure(project, "notify: touch 'config file'")
    project.campaign(f"notify: {own}\nrun: 'true'")
    project.run()
    assert [path.name for path in project.path.glob("* file")] == told


def test_changing_it_makes_nothing_stale(project):
    project.write("tell.sh", "#!/bin/sh\ncat >> notices").chmod(0o755)
    project.campaign("notify: ./tell.sh\nrun: echo >> ran")
    project.run()
    edit(project, "./tell.sh", "./tell.sh again")
    assert "warning" not in project.run().stderr
    assert (len(project.lines("ran")), len(notices(project))) == (1, 2)


@pytest.mark.parametrize("value", ["true", "{to: me}", "echo {{name}}"])
def test_a_value_that_is_no_command_is_a_mistake(project, value):
    project.campaign(f"run: 'true'\nnotify: {value}")
    assert "c.yaml:2:9: error: 'notify' takes" in project.run(expect=2).stderr
    project.campaign("run: 'true'")
    configure(project, f"notify: {value}")
    assert "config.yaml:1:9: error: 'notify' takes" in project.run(expect=2).stderr


def test_secrets_are_hidden_and_a_task_s_text_stays_text(project):
    token, key = "madeup0123456789abcdef", "invented9876543210fedcba"
    project.campaign(f"""
        notify: cat >> notices; echo "$MUSTER_TEXT" >> texts; echo "$HF_TOKEN"; exit 1
        params: {{api_key: [{key}, {key}2], note: ["$(touch injected)\\n{token}", plain]}}
        run: echo $HF_TOKEN >&2; exit 1
        """)
    result = project.run("-j", 1, env={"HF_TOKEN": token}, expect=1)
    told = "\n".join(project.lines("notices") + project.lines("texts"))
    (warning,) = [line for line in result.stderr.splitlines() if "'notify'" in line]
    assert token not in told + warning and key not in told
    assert "$(touch injected)" in told and len(project.lines("texts")) == 2
    assert not (project.path / "injected").exists()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("echo no route >&2; exit 7", "failed with exit code 7: no route"),
        ("./absent.sh", "No such file"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("yes spam", "was ended after 1 MiB of output"),
        ("yes spam >&2", "was ended after 1 MiB of output"),
    ],
)
@pytest.mark.parametrize("status", [0, 1])
def test_a_command_that_goes_wrong_costs_one_warning(project, command, complaint, status):
    project.campaign(f"notify: {command}\nrun: exit {status}")
    result = project.run(expect=status)
    (warning,) = [line for line in result.stderr.splitlines() if line.startswith("warning")]
    assert complaint in warning.replace("1.0", "1")
    assert "spam" not in result.stdout + result.stderr


HANG = "setsid sleep 999 & echo $! >> pids; echo $$ >> pids; trap '' TERM; sleep 999"


def test_tasks_do_not_wait_for_a_command_that_hangs(project):
    project.campaign(f"""
        notify: touch began; {hold("end")}
        params: {{n: [1, 2, 3]}}
        run: test {{{{n}}}} != 1; until [ -e began ]; do sleep 0.05; done
        """)
    runner = project.start("run", "c.yaml", "-j", 1, env={"MUSTER_CALL_LIMIT": "9999"})
    project.wait_for_counts(done=2, failed=1)
    project.release("end")
    assert runner.wait() == 1
    assert "warning" not in (project.path / "runner.out").read_text()


@pytest.mark.parametrize("is_runner_killed", [False, True])
def test_a_command_that_hangs_is_ended_with_its_children(project, is_runner_killed):
    project.campaign(f"notify: {HANG}\nrun: 'true'")
    runner = project.start("run", "c.yaml", env={"MUSTER_CALL_LIMIT": "3"})
    wait_until(lambda: len(project.lines("pids")) == 2)
    if is_runner_killed:
        runner.kill()
    else:
        assert runner.wait() == 0
        assert "'notify' command was ended after 3" in (project.path / "runner.out").read_text()
    wait_until(lambda: not any(is_alive(int(pid)) for pid in project.lines("pids")))


def example(project, notify):
    shutil.copytree(REPOSITORY / "examples/notify", project.path, dirs_exist_ok=True)
    text = (project.path / "campaign.yaml").read_text()
    project.campaign(text.replace("notify: ./mail.sh", notify))


@pytest.mark.parametrize("notify", ["notify: ./mail.sh", blocks_of("notify.md", "yaml")[0]])
def test_the_mail_examples_send_mail(project, notify):
    for tool in ("s-nail", "jq"):
        need(tool)
    example(project, notify)
    (project.path / "bin").mkdir()
    (project.path / "bin/mail").symlink_to(shutil.which("s-nail"))
    project.write("mailrc", f"set mta=test://{project.path}/mbox sendwait\n")
    env = {
        "PATH": f"{project.path}/bin:{project.env['PATH']}",
        "MAILRC": str(project.path / "mailrc"),
        "HOME": str(project.path),
        "MAIL_TO": "you@example.org",
    }
    assert "warning" not in project.run("-j", 1, env=env, expect=1).stderr
    failure, end = (
        email.message_from_bytes(mail.as_bytes(), policy=email.policy.default)
        for mail in mailbox.mbox(project.path / "mbox")
    )
    assert failure["subject"].startswith("c: task 3 (main n=0) failed")
    assert end["subject"].endswith("2 done, 1 failed; best loss 25")
    assert end["to"] == "you@example.org" and "exit code 1" in end.get_content()


@pytest.mark.parametrize("notify", ["notify: ./chat.sh", blocks_of("notify.md", "yaml")[1]])
def test_the_chat_examples_post_the_text(project, notify):
    for tool in ("curl", "jq"):
        need(tool)
    posts = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            posts.append((self.path, self.headers["Content-Type"], body))
            self.send_response(200 if len(posts) == 1 else 500)
            self.end_headers()

    example(project, notify)
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"CHAT_HOOK": f"http://127.0.0.1:{server.server_port}/hooks/abc", "no_proxy": "*"}
        result = project.run("-j", 1, env=env, expect=1)
        server.shutdown()
    assert [post[:2] for post in posts] == [("/hooks/abc", "application/json")] * 2
    assert list(posts[1][2]) == ["text"] and posts[1][2]["text"].endswith("best loss 25")
    assert "returned error: 500" in result.stderr and "hooks/abc" not in result.stderr
