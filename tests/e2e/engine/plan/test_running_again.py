"""What a second launch keeps, runs and warns of."""

import shutil
from pathlib import Path

import pytest


def launch(project, *args, **options):
    """Gives the lines that this launch's tasks have added to `ran`, sorted."""
    (project.path / "ran").unlink(missing_ok=True)
    project.run(*args, **options)
    return sorted(project.lines("ran"))


def sweep(project, params, more=""):
    project.campaign(f"params: {{{params}}}\nrun: echo {{{{n}}}} >> ran\n{more}")


def edit(project, old, new, name="c.yaml"):
    text = (project.path / name).read_text()
    assert old in text
    project.write(name, text.replace(old, new))


PIPELINE = """
    params: {seed: [1, 2]}
    steps:
      prepare: {over: [], run: echo prepare >> ran}
      train: {needs: prepare, run: "echo train{{seed}} >> ran"}
      test: {needs: train, run: "echo test{{seed}} >> ran"}
      gather: {over: [], needs: test, run: echo gather >> ran}
"""


def test_a_new_parameter_without_was_brings_the_hint(project):
    sweep(project, "n: [1, 2]")
    project.run()
    sweep(project, "n: [1, 2], wd: [0, 0.1]")
    message = project.run("--dry-run").stderr
    assert "2 tasks of this run are no longer in the campaign" in message
    assert "wd: {values: [...], was: VALUE}" in message


def test_removed_tasks_are_counted_first_kept_on_disk_and_can_come_back(project):
    sweep(project, "n: [1, 2]")
    project.run()
    folder = Path(project.tasks(2)[0]["dir"])
    sweep(project, "n: [1, 3]")
    message = project.run().stderr
    assert message.index("1 task of this run is no longer") < message.index("task 3")
    assert (folder / "stdout.log").exists()
    assert [row["n"] for row in project.results()] == ["1", "3"]
    assert [row["n"] for row in project.results("--all")] == ["1", "2", "3"]
    assert [task["removed"] for task in project.tasks("--all")] == [False, True, False]
    sweep(project, "n: [1, 2, 3]")
    assert launch(project) == []
    assert project.counts() == {"done": 3}


WATCHED = """
    params: {config: {glob: "*.conf"}}
    env: {MODE: fast}
    inputs: data.txt
    time: 1h
    run: echo {{config}} >> ran
"""


@pytest.fixture
def finished(project):
    for name in ["a.conf", "b.conf", "data.txt"]:
        project.write(name, "old")
    project.campaign(WATCHED)
    project.run()
    return project


@pytest.mark.parametrize(
    ("name", "old", "new", "stale"),
    [
        ("c.yaml", ">> ran", ">>ran", ["a.conf", "b.conf"]),
        ("c.yaml", "fast", "slow", ["a.conf", "b.conf"]),
        ("data.txt", "old", "new", ["a.conf", "b.conf"]),
        ("b.conf", "old", "new", ["b.conf"]),
    ],
    ids=["command", "env", "input", "globbed-file"],
)
def test_a_change_makes_tasks_stale_and_only_redo_runs_them(finished, name, old, new, stale):
    edit(finished, old, new, name)
    assert [task["params"]["config"] for task in finished.tasks() if task["stale"]] == stale
    assert [row["config"] for row in finished.results() if row["stale"]] == stale
    assert "stale" in finished.run("--dry-run").stderr
    assert launch(finished) == []
    assert launch(finished, "--redo", "changed") == stale
    assert finished.tasks("--state", "stale") == []


def test_new_limits_a_rewritten_input_and_an_undone_edit_make_nothing_stale(finished):
    edit(finished, "fast", "slow")
    finished.run()
    edit(finished, "slow", "fast")
    edit(finished, "1h", "2h")
    finished.write("data.txt", "old")
    assert launch(finished, "--redo", "changed") == []


def test_a_project_that_was_moved_resumes_with_nothing_stale(project):
    project.write("old/c.yaml", "run: echo {{dir}} >> ran")
    project.muster("run", "old/c.yaml")
    shutil.move(project.path / "old", project.path / "new")
    project.muster("run", "new/c.yaml", "--redo", "changed")
    assert len(project.lines("new/ran")) == 1
    assert Path(project.tasks("new/c.yaml")[0]["dir"]).is_dir()


def test_a_redo_takes_along_what_needs_the_task(project):
    project.campaign(PIPELINE)
    project.run()
    assert launch(project, "--redo", "all", "--steps", "train", "--where", "seed == 2") == [
        "train2"
    ]
    assert launch(project) == ["gather", "test2"]
    edit(project, "echo test", "echo  test")
    assert launch(project, "--redo", "changed") == ["gather", "test1", "test2"]


def test_a_retry_keeps_the_folder_and_the_logs_of_earlier_attempts(project):
    project.campaign("run: echo try {{attempt}}; test -e {{dir}}/saved || ! touch {{dir}}/saved")
    project.run(expect=1)
    project.run()
    assert project.tasks()[0]["attempts"] == 2
    assert project.muster("logs", "--stdout").stdout == "try 2\n"
    assert project.muster("logs", "--stdout", "--attempt", 1).stdout == "try 1\n"


def test_a_redo_starts_empty_and_deletes_nothing(project):
    project.campaign("run: test ! -e {{dir}}/saved; echo $ROUND > {{dir}}/saved")
    for round in "abc":
        project.run("--redo", "all", env={"ROUND": round})
    (task,) = project.tasks()
    assert task["attempts"] == 1
    assert Path(task["dir"], "saved").read_text() == "c\n"
    assert sorted(path.read_text() for path in project.path.rglob("saved")) == ["a\n", "b\n", "c\n"]


def test_new_starts_a_run_beside_the_old_which_later_commands_mean(project):
    sweep(project, "n: [1]")
    project.run()
    sweep(project, "n: [1, 2]")
    assert launch(project, "--new") == ["1", "2"]
    assert launch(project) == []
    assert project.status("c.yaml")["dir"] == str(project.path / "runs/c@2")
    assert project.counts() == {"done": 2}
    assert project.counts("runs/c") == {"done": 1}


def test_a_run_folder_resumes_with_the_overrides_of_its_last_launch(project):
    project.campaign("params: {n: [1]}\nrun: test -e mended; echo {{n}} >> ran")
    project.run("-p", "n=5", "--dir", "elsewhere", expect=1)
    project.write("mended", "")
    project.muster("run", "elsewhere")
    assert project.lines("ran") == ["5"]
    assert not (project.path / "runs").exists()


def test_a_run_folder_resumes_here_although_the_config_names_a_cluster(project):
    project.write("config/muster/config.yaml", "on: slurm")
    config = {"XDG_CONFIG_HOME": str(project.path / "config")}
    project.campaign("run: test -e mended")
    project.run("--on", "local", env=config, expect=1)
    project.write("mended", "")
    project.muster("run", "runs/c", env=config)
    assert project.counts() == {"done": 1}


def test_tasks_get_the_resuming_shells_environment_with_a_warning_about_python(project):
    project.campaign("params: {n: [1]}\nrun: echo $VIRTUAL_ENV >> ran")
    project.run(env={"VIRTUAL_ENV": "/envs/one"})
    assert "Python" not in project.run("-p", "n=1,2", env={"VIRTUAL_ENV": "/envs/one"}).stderr
    message = project.run("-p", "n=1,2,3", env={"VIRTUAL_ENV": "/envs/two"}).stderr
    assert all(word in message for word in ["Python environment", "/envs/one", "/envs/two"])
    assert project.lines("ran") == ["/envs/one", "/envs/one", "/envs/two"]
