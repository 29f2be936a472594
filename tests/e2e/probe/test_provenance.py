"""Where results come from, and the archive that keeps them."""

import json
import os
import socket
import subprocess
import tarfile
from datetime import datetime

from fake_gpus import Card, FakeGpus
from harness import BUILD, hold

SECRET = "s3cr3t-value-123"


def provenance(project, *arguments):
    return json.loads(project.muster("results", "--provenance", *arguments).stdout)


def git(project, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *words], cwd=project.path, text=True).strip()


def unpack(project, name="c.tar.gz"):
    with tarfile.open(project.path / name) as archive:
        archive.extractall(project.path / "unpacked")
    return project.path / "unpacked" / "c"


def test_each_attempt_has_its_times_its_machine_and_its_launch(project):
    project.campaign("retries: 1\nrun: test {{attempt}} = 2")
    project.run(env={"LOADEDMODULES": "gcc/12:cuda/12.4", "OMP_PROC_BIND": "true"})
    first, second = provenance(project)
    assert [(row["attempt"], row["exit_code"]) for row in (first, second)] == [(1, 1), (2, 0)]
    times = [row[key] for row in (first, second) for key in ["started", "ended"]]
    assert times == sorted(times, key=lambda text: datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%fZ"))
    assert "test 2 = 2" in second["command"]
    assert second["host"] == socket.gethostname()
    assert second["kernel"].startswith(os.uname().release)
    assert second["cpu"]
    assert second["modules"] == "gcc/12 cuda/12.4"
    assert second["env"]["OMP_PROC_BIND"] == "true"
    assert second["launch"].endswith("muster run c.yaml")


def test_a_task_keeps_the_commit_and_the_diff_that_it_ran_with(project):
    project.campaign("params: {n: [1]}\nrun: cat code")
    project.write("code", "one\n")
    git(project, "init", "-q")
    git(project, "add", "c.yaml", "code")
    git(project, "commit", "-qm", "One")
    project.write("code", "two\n")
    project.write("notes", "")
    project.write(".git/info/exclude", ".state")
    project.run()
    before = git(project, "rev-parse", "HEAD")
    git(project, "commit", "-qam", "Two")
    project.run("-p", "n=1,2")

    old, new = provenance(project)
    assert (old["git_commit"], new["git_commit"]) == (before, git(project, "rev-parse", "HEAD"))
    assert (old["git_untracked"], new["git_diff"]) == ("notes", None)
    git(project, "checkout", "-q", before)
    git(project, "apply", f"runs/c/.muster/provenance/{old['git_diff']}")
    assert project.lines("code") == ["two"]


def test_the_model_of_an_attempts_own_card_and_the_driver_are_recorded(project):
    gpus = FakeGpus(BUILD, project.path / "gpus", [Card(name="Small"), Card(name="Large")])
    project.campaign("gpus: 1\nrun: 'true'")
    project.run("--devices", "1", env=gpus.env)
    (attempt,) = provenance(project)
    assert attempt["gpu"] == "Large"
    assert attempt["driver"][0].isdigit()


def test_modules_that_setup_loads_are_the_tasks_own(project):
    project.write("modules/init/bash", 'module() { export LOADEDMODULES="$LOADEDMODULES:$2"; }')
    project.campaign("params: {v: [1, 2]}\nsetup: module load lib/{{v}}\nrun: 'true'")
    project.run(env={"MODULESHOME": str(project.path / "modules"), "LOADEDMODULES": "base"})
    assert [row["modules"] for row in provenance(project)] == ["base lib/1", "base lib/2"]


def test_secrets_of_the_environment_are_nowhere_in_the_run_or_its_archive(project):
    project.campaign("run: 'true'")
    project.write("settings", "")
    git(project, "init", "-q")
    git(project, "add", "settings")
    git(project, "commit", "-qm", "Empty")
    git(project, "remote", "add", "origin", "https://me:s3cr3t@example.org/x.git")
    project.write("settings", f"key = {SECRET}\n")
    project.env.update(HF_TOKEN=SECRET, INNOCENT="s3cr3t!", NCCL_AUTH_KEY="s3cr3t?")
    project.env["TORCH_HUB"] = "https://me:s3cr3t@hub.example.org"
    project.run()
    project.muster("archive")
    assert provenance(project)[0]["git_remote"] == "https://[hidden]@example.org/x.git"
    for folder in [project.path / "runs", unpack(project)]:
        for path in filter(os.path.isfile, folder.rglob("*")):
            assert b"s3cr3t" not in path.read_bytes(), path


def test_secrets_of_the_campaign_are_not_shown(project):
    project.campaign(
        f"env: {{WANDB_API_KEY: {SECRET}}}\nrun: true --max-tokens 12345678 --token x{SECRET}"
    )
    project.run()
    (attempt,) = provenance(project)
    assert attempt["env"]["WANDB_API_KEY"] == "[hidden]"
    assert "--max-tokens 12345678 --token [hidden]" in attempt["command"]
    assert SECRET not in project.muster("report", "-o", "-").stdout


def test_an_archive_has_all_but_the_outputs_and_can_be_read_as_a_run(project):
    project.write("trials.csv", "n\n1\n2\n")
    project.campaign(r"""
        params: {trial: {csv: trials.csv}}
        run: echo hello; echo m={{trial.n}} > {{dir}}/scores; echo big > {{dir}}/model.pt
        metrics: {m: {pattern: 'm=(\d)', file: scores}}
    """)
    project.run()
    project.run("--redo", "all")
    project.muster("archive")
    copy = unpack(project)
    assert (copy / "definition/c.yaml").read_text() == (project.path / "c.yaml").read_text()
    assert (copy / "definition/trials.csv").exists()
    assert [path.read_text() for path in copy.rglob("stdout.log")] == ["hello\n"] * 4
    assert len(list(copy.rglob("scores"))) == 4
    assert not list(copy.rglob("model.pt"))
    assert json.loads((copy / "results.json").read_text()) == project.results()
    assert json.loads((copy / "provenance.json").read_text()) == provenance(project)
    assert (copy / "results.csv").exists() and (copy / "report.html").exists()
    assert [row["m"] for row in project.results(copy)] == [1, 2]
    project.muster("compare", copy, "runs/c", "--fail-if-worse", "0%")

    assert "exists" in project.muster("archive", expect=2).stderr
    project.muster("archive", "--outputs", "-o", "all.tar")
    assert len(list(unpack(project, "all.tar").rglob("model.pt"))) == 4
    assert not list(project.path.glob(".muster-archive*"))


def test_a_run_can_be_archived_while_it_goes_on(project):
    project.campaign(f"params: {{n: [1, 2]}}\nrun: test {{{{n}}}} = 1 || {hold('two')}")
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(done=1, running=1)
    project.muster("archive")
    project.release("two")
    assert runner.wait() == 0
    rows = json.loads((unpack(project) / "results.json").read_text())
    assert [row["state"] for row in rows] == ["done", "running"]
    assert project.results("unpacked/c")[0]["state"] == "done"


def test_earlier_attempts_keep_their_commands_and_launches_their_definitions(project):
    project.campaign("retries: 1\nrun: test {{attempt}} = 2")
    project.run()
    project.campaign("run: echo new")
    project.run("--redo", "changed")
    commands = [row["command"].split("'")[-2] for row in provenance(project)]
    assert commands == ["test 1 = 2", "test 2 = 2", "echo new"]
    assert len(list(project.path.glob("runs/c/.muster/provenance/*-c.yaml"))) == 2


def test_short_secrets_are_hidden_and_other_short_values_are_not(project):
    plain = "--max-tokens 512 --tokenizer bert --token-budget 9 --eos-token e key=1 --auth && true"
    project.campaign(
        f"run: true --password=hunter2 --token  zq1 --api-key 'zq2' PGPASSWORD=zq3 {plain}"
    )
    project.run()
    command = provenance(project)[0]["command"]
    assert command.count("[hidden]") == 4
    assert "hunter2" not in command and "zq" not in command
    assert plain in command


def test_the_patch_applies_whatever_has_to_be_left_out(project):
    changes = {
        "a small.bin": b"\0new",
        "huge.bin": b"\0" + os.urandom(9 << 20),
        "secret.bin": b"\0" + SECRET.encode(),
        **{f"long{n}.txt": (b"x" * 99 + b"\n") * 35_000 for n in range(3)},
        "z.py": b"new\n",
    }
    project.campaign("run: 'true'")
    for name in changes:
        project.write(name, "old\n")
    git(project, "init", "-q")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Old")
    for name, content in changes.items():
        (project.path / name).write_bytes(content)
    project.run(env={"HF_TOKEN": SECRET})
    patch = f"runs/c/.muster/provenance/{provenance(project)[0]['git_diff']}"
    git(project, "checkout", "-q", ".")
    git(project, "apply", patch)
    lost = [name for name in changes if (project.path / name).read_bytes() != changes[name]]
    assert lost == ["huge.bin", "secret.bin", "long2.txt"]
    assert sum(line.startswith("Left out: ") for line in project.lines(patch)) == 3
