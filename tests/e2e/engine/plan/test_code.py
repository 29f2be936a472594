"""All tasks of a launch run the code as it was at launch, and each records what it really ran."""

import json
import os
import signal
import subprocess
import sys

import pytest
from harness import hold, wait_until
from mishaps import bookkeeping, crash, exit_of, output_of, skip_unless_allowed

GATE = "echo $PPID >> {0}/began; until [ -e {0}/{{{{n}}}}.go ]; do sleep 0.02; done"


@pytest.fixture(params=["on", "off"])
def either_way(project, request):
    """With the earlier code laid over the edits, and in a workspace."""
    project.env["MUSTER_NAMESPACES"] = request.param


def start(project, command, settings="", tasks=2, env=None):
    """Each task runs `command`, and then waits to be released. Returns once the first waits."""
    project.campaign(
        f"params: {{n: {{range: [1, {tasks + 1}]}}}}\nmetrics: {{v: 'v=(\\S+)'}}\n{settings}\n"
        f"run: |\n  {command}\n  {GATE.format(project.path)}\n"
    )
    runner = project.start("run", "c.yaml", "-j", 1, env=env)
    wait_until(lambda: project.lines("began"))
    return runner


def finish(project, runner):
    for n in (1, 2, 3):
        project.release(n)
    assert exit_of(runner) == 0, output_of(project)
    return [row["v"] for row in project.results()]


def codes(project):
    return [task["code"] for task in project.tasks()]


def test_while_nobody_edits_tasks_run_in_the_real_folder(project):
    project.write("work.sh", "pwd -P > where; echo 'a: '$1 > hparams.json; echo v=1\n")
    assert finish(project, start(project, "bash work.sh {{n}}")) == [1, 1]
    assert project.lines("where") == [str(project.path)]
    assert not (bookkeeping(project) / "copies").exists()


@pytest.mark.parametrize(
    "command",
    [
        "python3 main.py",
        "python3 {{muster.campaign_dir}}/main.py",
        "cd sub; python3 ../main.py",
        "python3 -c 'import main'",
    ],
)
@pytest.mark.parametrize("how", ["in place", "renamed over", "deleted"])
def test_a_later_task_does_not_see_an_edit(project, either_way, command, how):
    project.write("main.py", "from pkg import lib\nprint(f'v={lib.V}')\n")
    library = project.write("pkg/lib.py", "V = 1\n")
    project.write("sub/x.sh", "")
    runner = start(project, command)
    if how != "in place":
        library.unlink()
    if how != "deleted":
        library.write_text("V = 200\n")
    assert finish(project, runner) == [1, 1]
    assert len(set(codes(project))) == 1
    assert "code" not in project.results()[0]


def test_the_repository_and_the_import_path_are_held_too(project, either_way, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "lib.py").write_text("V = 1\n")
    runner = start(
        project,
        "python3 -B -c 'import lib; print(f\"v={lib.V}\")'",
        env={"PYTHONPATH": str(elsewhere)},
    )
    (elsewhere / "lib.py").write_text("V = 200\n")
    assert finish(project, runner) == [1, 1]


def test_what_a_task_writes_from_a_copy_arrives_in_the_real_folder(project, either_way):
    project.write("data/input", "7\n")
    project.write("all.log", "")
    project.write("latest", "0\n")
    project.write(
        "work.sh",
        """
        echo v=$(cat data/input); echo $1 >> all.log; echo $1 > draft; mv draft latest
        mkdir -p out-$1/deep; echo $1 > out-$1/deep/file; echo $1 > data/made-$1
        """,
    )
    runner = start(project, "bash work.sh {{n}}")
    project.write("work.sh", "exit 1\n")
    project.release(1)
    wait_until(lambda: project.lines("out-2/deep/file"), "the file of a task that still runs")
    assert finish(project, runner) == [7, 7]
    assert project.lines("all.log") == ["1", "2"]
    assert project.lines("latest") == project.lines("data/made-2") == ["2"]
    assert not any(path.is_symlink() for path in project.path.rglob("*"))
    assert project.lines("work.sh") == ["exit 1"]
    assert not (bookkeeping(project) / "copies").exists()


def test_a_task_in_a_copy_sees_files_that_come_later_and_overwrites_no_edit(project, either_way):
    project.write("work.sh", "echo v=1\n")
    rewrite = f"touch {project.path}/in; {hold('new')}; f=work.sh; echo x >$f"
    own_edit = f"test {{{{n}}}} = 1 || {{ {rewrite}; }}"
    runner = start(project, f"bash work.sh; {own_edit}")
    project.write("work.sh", "echo v=2\n")
    project.release(1)
    wait_until((project.path / "in").exists)
    project.release("new")
    assert finish(project, runner) == [1, 1]
    assert (project.lines("work.sh"), project.lines("work.sh.task-2")) == (["echo v=2"], ["x"])
    assert "work.sh.task-2" in project.tasks()[1]["reason"]


def test_the_files_of_a_lost_attempt_are_not_left_in_its_copy(project):
    project.write("work.sh", "echo v=1; echo $MUSTER_ATTEMPT >> made\n")
    subprocess.run("git init -q && git add work.sh", shell=True, cwd=project.path, check=True)
    runner = start(project, "bash work.sh", "snapshot: true", tasks=1)
    crash(runner)
    os.kill(int(project.lines("began")[0]), signal.SIGKILL)
    project.release(1)
    project.run()
    assert project.lines("made") == ["1", "2"]
    assert not (project.path / "made").is_symlink()


def test_what_a_needed_task_writes_is_not_held_back(project):
    project.write("tune.sh", 'echo $1 > best.yaml; echo "echo v=$1" > made.sh\n')
    project.write("use.sh", "echo w=$(cat best.yaml); bash made.sh\n")
    project.campaign(r"""
        params: {k: 1}
        steps:
          tune: {run: "bash tune.sh {{k}}"}
          use: {needs: tune, run: "bash use.sh {{k}}", metrics: {v: 'v=(\S+)', w: 'w=(\S+)'}}
    """)
    for k in (1, 2, 3):
        project.run("-p", f"k={k}")
        assert [(row["v"], row["w"]) for row in project.results("--steps", "use")] == [(k, k)]


def shows_different_code(project):
    assert len(set(codes(project))) == 2
    assert [row["code"] for row in project.results()] == codes(project)
    for options in (["--columns", "v"], ["--group-by", "step"], ["--format", "latex"]):
        assert codes(project)[1] in project.muster("results", *options).stdout
    assert "different code" in project.muster("results", "--format", "csv").stderr
    assert "different code" in project.muster("status").stdout
    attempts = json.loads(project.muster("results", "--provenance").stdout)
    assert [attempt["code"] for attempt in attempts] == codes(project)


def test_without_a_snapshot_every_table_shows_who_ran_the_edit(project):
    project.write("main.sh", ". ./lib.sh\n")
    project.write("lib.sh", "echo v=1\n")
    runner = start(project, "bash main.sh", "snapshot: false")
    project.write("lib.sh", "echo v=2\n")
    assert finish(project, runner) == [1, 2]
    shows_different_code(project)

    assert "the code has changed since 1 finished task ran: lib.sh" in (
        project.run("--redo", "changed").stderr
    )
    assert "1 task to be redone" in project.run("--redo", "code").stderr
    assert [row["v"] for row in project.results()] == [2, 2]
    assert "code" not in project.results()[0]


def test_an_editable_install_is_recorded_since_no_copy_can_hold_it(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.path / "e"], check=True)
    (packages,) = project.path.glob("e/lib/python*/site-packages")
    (packages / "lib.pth").write_text(f"{project.path}/src\n")
    project.write("src/lib.py", "V = 1\n")
    runner = start(project, "e/bin/python -B -c 'import lib; print(f\"v={lib.V}\")'")
    project.write("src/lib.py", "V = 2\n")
    assert finish(project, runner) == [1, 2]
    shows_different_code(project)


def test_a_script_that_names_code_by_its_absolute_path_is_recorded_too(project):
    project.write("main.sh", f"bash {project.path}/lib.sh\n")
    project.write("lib.sh", "echo v=1\n")
    runner = start(project, "bash main.sh")
    project.write("lib.sh", "echo v=2\n")
    assert finish(project, runner) == [1, 2]
    shows_different_code(project)


def test_a_task_that_reads_an_edit_while_it_runs_has_run_neither_version(project):
    project.write("lib.sh", "echo v=1\n")
    project.write("main.sh", ". ./lib.sh\n")
    late = f"test {{{{n}}}} = 2 || {{ echo $PPID >> began; {hold('edit')}; }}"
    runner = start(project, f"{late}; bash main.sh")
    project.write("lib.sh", "echo v=2\n")
    project.release("edit")
    assert finish(project, runner) == [2, 1]
    shows_different_code(project)


def test_an_input_that_is_code_counts_as_the_task_saw_it(project):
    project.write("src/lib.sh", "echo v=1\n")
    project.write("main.sh", "bash src/lib.sh\n")
    runner = start(project, "bash main.sh", "inputs: src")
    project.write("src/lib.sh", "echo v=2\n")
    assert finish(project, runner) == [1, 1]
    assert [task["stale"] for task in project.tasks()] == [True, True]


def test_a_new_file_is_no_other_code(project):
    project.write("work.sh", "true\n")
    project.campaign("params: {n: [1]}\nrun: bash work.sh {{n}}")
    project.run()
    project.write("plot.py", "")
    assert "code" not in project.run("-p", "n=1,2", "--redo", "code").stderr
    assert len(set(codes(project))) == 1


def test_an_edit_never_turns_a_folder_of_data_into_a_link(project, either_way):
    project.write("template/input", "X\n")
    project.write("plot.py", "")
    command = "cp -r template {{dir}}/t; echo v={{n}} >> {{dir}}/t/input; tail -1 {{dir}}/t/input"
    runner = start(project, command)
    project.write("plot.py", "# edited\n")
    assert finish(project, runner) == [1, 2]
    assert project.lines("template/input") == ["X"]


def test_an_ordinary_user_stays_in_the_real_folder_after_an_edit(project):
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"]
    skip_unless_allowed([*as_user, "unshare", "-rm", "true"], "a user namespace")
    project.prefix = as_user
    project.write("work.sh", "echo v=1; echo $(id -u) $(pwd -P) > who\n")
    runner = start(project, "bash work.sh")
    project.write("work.sh", "echo v=2\n")
    assert finish(project, runner) == [1, 1]
    assert project.lines("who") == [f"1000 {project.path}"]
    assert project.lines("work.sh") == ["echo v=2"]


@pytest.mark.parametrize(
    "write", ["echo 5 > best.yaml", "name=best.yaml; echo 5 > $name", "sed -i s/0/5/ best.yaml"]
)
def test_tracked_settings_that_a_needed_task_rewrites_reach_the_next(project, write):
    project.write("best.yaml", "0\n")
    project.write("tune.sh", f"{write}\n")
    project.write("use.sh", "cat best.yaml > seen\n")
    subprocess.run("git init -q && git add .", shell=True, cwd=project.path, check=True)
    project.campaign("steps: {tune: {run: bash tune.sh}, use: {needs: tune, run: bash use.sh}}")
    project.run()
    assert project.lines("seen") == ["5"]


@pytest.mark.parametrize("name", ["config.json", "Makefile"])
def test_tracked_files_that_steer_a_program_are_code(project, name):
    project.write(name, "v=1\n")
    project.write("work.sh", f"cat {name}\n")
    subprocess.run("git init -q && git add .", shell=True, cwd=project.path, check=True)
    runner = start(project, "bash work.sh")
    project.write(name, "v=2\n")
    assert finish(project, runner) == [1, 1]


def test_data_that_is_edited_while_a_task_runs_is_still_its_input(project):
    project.write("data.txt", "v=1\n")
    runner = start(project, "cat data.txt")
    project.write("data.txt", "v=2\n")
    assert finish(project, runner) == [1, 2]
    assert [task["stale"] for task in project.tasks()] == [True, False]


@pytest.mark.parametrize(
    "writes",
    [
        "sed -i 's/v=.*/v={{n}}/;s|a|b|' conf/run.yaml",
        "echo v={{n}} > conf/run.yaml",
        "echo v={{n}} > new; mv new conf/run.yaml",
        "bash set.sh {{n}}",
    ],
)
def test_a_task_that_rewrites_its_settings_is_not_taken_for_an_edit(project, writes):
    project.write("conf/run.yaml", "v=0\n")
    project.write("set.sh", 'sed -E -i "s/v=.*/v=$1/" conf/run.yaml\n')
    project.write("work.sh", "cat conf/*\n")
    assert finish(project, start(project, f"{writes}; bash work.sh", tasks=3)) == [1, 2, 3]
    assert os.listdir(project.path / "conf") == ["run.yaml"]
    assert len(set(codes(project))) == 1


def test_settings_are_held_though_each_task_saves_a_copy_under_their_name(project):
    settings = project.write("config.yaml", "v=1\n")
    project.write(
        "main.py",
        "import os, sys\n"
        "text = open('config.yaml').read()\n"
        "open(os.path.join(sys.argv[1], 'config.yaml'), 'w').write(text)\n"
        "print(text)\n",
    )
    copy = "cp config.yaml kept.yaml; mv kept.yaml config.yaml"
    runner = start(project, f"python3 main.py {{{{dir}}}}; (cd {{{{dir}}}}; {copy})")
    settings.write_text("v=200\n")
    assert finish(project, runner) == [1, 1]
