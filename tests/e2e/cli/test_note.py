"""`muster run --note`, and the index of the user's runs."""

import json


def notes_in_provenance(project):
    return [one["note"] for one in json.loads(project.muster("results", "--provenance").stdout)]


def test_a_run_has_the_latest_note_and_an_attempt_that_of_its_launch(project):
    project.campaign("params: {n: [1]}\nrun: echo {{n}}")
    project.run()
    assert project.status()["note"] is None
    project.run("-p", "n=1,2", "--note", "try n=2")
    project.run("-p", "n=1,2,3", "--note", " one\nmore \x1b[2J")
    project.run("-p", "n=1,2,3,4")
    assert project.status()["note"] == "one more \x1b[2J"
    shown = project.muster("status").stdout
    assert "note: one more " in shown and "\x1b" not in shown
    assert notes_in_provenance(project) == [None, "try n=2", "one more \x1b[2J", None]
    assert not any(task["stale"] for task in project.tasks())


def test_a_note_does_not_change_which_run_a_command_is(project):
    for note in ("first", "second"):
        project.muster("run", "--note", note, "--", "sh", "-c", "echo >>ran")
    assert len(project.lines("ran")) == 1
    assert project.status()["note"] == "second"


def test_secrets_in_a_note_are_stored_nowhere(project):
    key = "hf_" + "Ab1" * 10
    project.campaign("run: 'true'")
    project.run("--note", f"with swordfish, it's {key}", env={"DB_PASSWORD": "swordfish"})
    assert project.status()["note"] == "with [hidden], it's [hidden]"
    for path in (project.path / "runs").rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        assert b"swordfish" not in content and key.encode() not in content, path


def test_only_a_real_launch_registers_its_run(project):
    def registered():
        return [path.read_text() for path in project.path.glob(".state/muster/runs/*")]

    project.campaign("run: echo {{mistake}}")
    project.run(expect=2)
    project.campaign("run: 'true'")
    project.run("--dry-run")
    assert registered() == []
    project.run()
    assert registered() == [project.status()["dir"]]
