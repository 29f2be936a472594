"""How a task's command is run: run, setup, env, cwd, inputs and snapshot."""

import subprocess
from pathlib import Path

import pytest
from harness import hold, wait_until


def program(project, name, text):
    project.write(name, f"#!/bin/bash\n{text}\n").chmod(0o755)


@pytest.mark.parametrize("script", ["false; touch ran", "false | cat; touch ran"])
def test_a_string_stops_at_the_first_failure_even_in_a_pipe(project, script):
    project.campaign(f"run: {script}")
    project.run(expect=1)
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize("setup", ["", "setup: 'true'"])
def test_a_list_is_read_by_no_shell(project, setup):
    project.campaign(f"{setup}\nrun: [printf, '<%s>', '$HOME', '*', 'a b', '', ';']")
    project.run()
    assert project.muster("logs", "--stdout").stdout == "<$HOME><*><a b><><;>"


def test_a_task_is_told_its_folder_id_and_attempt(project):
    project.campaign("""
        retries: 1
        run: |
          echo $MUSTER_DIR {{dir}} $MUSTER_TASK $MUSTER_ATTEMPT {{attempt}} >> out
          test {{attempt}} = 2
    """)
    project.run()
    folder = project.tasks()[0]["dir"]
    assert project.lines("out") == [f"{folder} {folder} 1 1 1", f"{folder} {folder} 1 2 2"]


def test_a_steps_env_overrides_the_files_which_overrides_the_shells(project):
    project.campaign("""
        params: {n: [7]}
        env: {B: file, C: file}
        steps:
          only:
            env: {C: "step {{n}}", EMPTY: ""}
            run: echo "$A,$B,$C,${EMPTY-unset}" > out
    """)
    project.run(env=dict.fromkeys("ABC", "shell"))
    assert project.lines("out") == ["shell,file,step 7,"]
    assert "A" not in project.tasks()[0]["env"]


def test_a_dollar_in_env_is_literal_and_warned_of(project):
    project.campaign("env: {A: $HOME/x}\nrun: echo $A > out")
    assert "setup: export A=" in project.run().stderr
    assert project.lines("out") == ["$HOME/x"]


def test_the_working_folder_starts_from_the_campaign_file(project):
    project.write("sub/work/.keep", "")
    project.write(
        "sub/c.yaml",
        """
        steps:
          default: {run: touch here}
          relative: {cwd: work, run: touch here}
          own: {cwd: "{{dir}}", run: touch here}
        """,
    )
    project.muster("run", "sub/c.yaml")
    own = Path(project.tasks("sub/c.yaml", "--steps", "own")[0]["dir"])
    folders = {path.parent for path in project.path.rglob("here")}
    assert folders == {project.path / "sub", project.path / "sub/work", own}


@pytest.mark.parametrize("run", ["printenv A", "[printenv, A]"])
def test_setup_lines_run_first_in_the_same_shell_the_files_before_the_steps(project, run):
    project.campaign(f"""
        setup: export A=file
        steps:
          only:
            setup: [A=$A-one, A=$A-two]
            run: {run}
    """)
    project.run()
    assert project.muster("logs", "--stdout").stdout == "file-one-two\n"


def test_a_failed_setup_keeps_the_command_from_running(project):
    project.campaign("setup: exit 7\nrun: touch ran")
    project.run(expect=1)
    assert project.tasks()[0]["exit_code"] == 7
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize(
    ("tool", "variable", "hook"),
    [
        ("conda", "CONDA_EXE", "shell.bash hook"),
        ("micromamba", "MAMBA_EXE", "shell hook --shell bash"),
    ],
)
def test_activate_works_without_a_login_shell(project, tool, variable, hook):
    # Like the real one, the stand-in can only activate through the function that it prints.
    program(project, tool, f"""[ "$*" = "{hook}" ] && echo '{tool}() {{ export ACTIVE=$2; }}'""")
    project.campaign(f"setup: {tool} activate torch\nrun: [printenv, ACTIVE]")
    project.run(env={variable: str(project.path / tool)})
    assert project.muster("logs", "--stdout").stdout == "torch\n"


def test_module_load_works_without_a_login_shell(project):
    project.write("modules/init/bash", "module() { LOADED=$LOADED+$2; }")
    project.campaign("setup: [module load cuda, module load mpi]\nrun: echo $LOADED > out")
    project.env.pop("BASH_FUNC_module%%", None)
    project.run(env={"MODULESHOME": str(project.path / "modules")})
    assert project.lines("out") == ["+cuda+mpi"]


def test_an_input_may_be_made_by_a_needed_step(project):
    project.campaign("""
        steps:
          make: {run: "echo 1 > {{dir}}/data"}
          use: {needs: make, inputs: "{{make.dir}}/data", run: echo ran >> out}
    """)
    project.run()
    project.run("--redo", "changed")
    assert project.lines("out") == ["ran"]


def test_a_file_added_to_an_input_folder_makes_the_task_stale(project):
    project.write("data/a", "")
    project.campaign("inputs: data\nrun: 'true'")
    project.run()
    assert not project.tasks()[0]["stale"]
    project.write("data/b", "")
    assert project.tasks()[0]["stale"]


def run_across_an_edit(project, snapshot):
    """Edits the code between the two tasks of a run. Gives what the runner said."""
    project.campaign(f"""
        params: {{n: [1, 2]}}
        snapshot: {snapshot}
        run: ./work.sh {{{{n}}}} >> {project.path}/out; cd {project.path}; {hold("edit")}
    """)
    runner = project.start("run", "c.yaml", "-j", 1)
    wait_until(lambda: project.lines("out"))
    program(project, "work.sh", "echo edited")
    project.release("edit")
    assert runner.wait() == 0
    return "\n".join(project.lines("runner.out"))


@pytest.mark.parametrize("snapshot", ["true", "['*.sh']"])
def test_a_snapshot_shields_waiting_tasks_from_an_edit_and_still_shows_data(project, snapshot):
    program(project, "work.sh", "cat data/untracked")
    project.write("data/untracked", "original\n")
    subprocess.run("git init -q && git add work.sh", shell=True, cwd=project.path, check=True)
    assert "while the run goes on" not in run_across_an_edit(project, snapshot)
    assert project.lines("out") == ["original", "original"]


def test_without_a_snapshot_an_edit_during_the_run_is_warned_of(project):
    program(project, "work.sh", "echo original")
    assert "changed while the run goes on: work.sh" in run_across_an_edit(project, "false")
    assert project.lines("out") == ["original", "edited"]


def test_an_edit_between_launches_is_warned_of(project):
    program(project, "work.sh", "true")
    project.campaign("params: {n: [1]}\nrun: ./work.sh")
    project.run()
    program(project, "work.sh", "echo edited")
    assert "is stale: work.sh has changed" in project.run("-p", "n=1,2").stderr
