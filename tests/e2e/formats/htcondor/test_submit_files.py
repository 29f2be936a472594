"""A submit file is a campaign like any other."""

import json

import pytest
from submit_files import CORPUS, configure, planned, run_job, write_job


def test_queue_variables_are_parameters(project):
    queue = "queue lr, size from (\n 0.1 small\n 1e-2 very large\n)"
    write_job(project, 'echo "loss: $1"', "arguments = $(lr) $(size)", queue)
    run_job(project, "--metric", r"loss=loss: (\S+)")
    rows = project.results("job.sub", "--where", "lr < 0.05")
    assert [(row["size"], row["loss"]) for row in rows] == [("very large", 0.01)]
    assert project.tasks()[1]["argv"] == [f"{project.path}/job.sh", "1e-2", "very", "large"]


def test_running_again_runs_only_what_is_new_or_failed(project):
    script = "echo $1.$2 >> ran; [ $1 != b ] || [ -e mended ]"
    write_job(project, script, "arguments = $(x) $(Step)", "queue x in a b")
    run_job(project, expect=1)
    project.write("mended", "")
    write_job(project, script, "arguments = $(x) $(Step)", "queue 2 x in c a b")
    run_job(project)
    assert sorted(project.lines("ran")) == ["a.0", "a.1", "b.0", "b.0", "b.1", "c.0", "c.1"]


def test_a_run_keeps_its_cluster_and_its_random_numbers(project):
    commands = "arguments = $RANDOM_INTEGER(1, 1000000000)\noutput = c$(cluster).p$(process).out"
    write_job(project, "echo $1", commands)
    run_job(project)
    first = project.lines("c1.p0.out")
    assert "stale" not in run_job(project).stderr
    run_job(project, "--redo", "all")
    run_job(project, "--new")
    assert project.lines("c1.p0.out") == first != project.lines("c2.p0.out")

    project.write("other.sub", "executable = job.sh\narguments = $(Cluster)\nqueue\n")
    assert planned(project, file="other.sub")[0]["argv"][1] == "1"
    project.muster("run", "other.sub")
    assert project.tasks("other.sub")[0]["argv"][1] == "3"


def test_a_changed_input_makes_a_job_stale(project):
    project.write("data", "1")
    write_job(project, "true", "transfer_input_files = data")
    run_job(project)
    project.write("data", "2")
    assert "1 finished task is stale" in run_job(project).stderr


def test_definitions_and_appended_lines(project):
    write_job(project, "echo $@ >> ran", "b = file\narguments = $(a:none) $(b)", queue="")
    run_job(project, "a=1", "--append", "b = 2", "--append", "queue")
    run_job(project, "a=3", "--append", "b = 2", "--append", "queue")
    project.muster("run", "runs/job", "--append", "request_memory = 1M")
    assert project.lines("ran") == ["1 2", "3 2"]


def test_a_dry_run_writes_nothing_and_only_warns_of_what_is_missing(project):
    project.write("job.sub", "executable = gone\nrequirements = HasWeka\nlog = a/log\nqueue\n")
    warnings = run_job(project, "--dry-run").stderr
    assert "'gone' does not exist" in warnings
    assert "HasWeka is not defined here" in warnings
    assert "job.sub:1:14: error" in run_job(project, "--waive", "all", expect=2).stderr
    assert [path.name for path in project.path.iterdir()] == ["job.sub"]


def test_later_jobs_take_after_the_first_as_in_htcondor(project):
    commands = "arguments = a\nenvironment = A=1\nqueue\narguments =\nenvironment = B=2"
    write_job(project, "true", commands)
    task = planned(project)[1]
    assert (task["argv"][1:], task["env"]["A"], task["env"]["B"]) == (["a"], "1", "2")
    assert "job 1 takes its arguments from the first job" in run_job(project).stderr


def test_status_runs_no_command_of_the_file(project):
    project.write("items", "#!/bin/sh\necho asked >> calls; echo a\n").chmod(0o755)
    write_job(project, "true", queue="queue from ./items |")
    run_job(project)
    assert project.counts("job.sub") == {"done": 1}
    assert project.lines("calls") == ["asked"]


@pytest.mark.parametrize("script_folder", ["condor", "."])
def test_paths_start_from_the_folder_in_which_they_are_found(project, script_folder):
    project.write(f"{script_folder}/job.sh", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    project.write("condor/job.sub", "executable = job.sh\nqueue\n")
    project.muster("run", "condor/job.sub")
    assert (project.path / script_folder / "ran").exists()
    project.muster("run", "job.sub", "--redo", "all", cwd=project.path / "condor")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_give_the_same_jobs(project, encoding):
    text = "Executable = /bin/echo\r\nARGUMENTS = $(x) \\\r\n  é\r\n\r\nQueue x from list\r\n"
    (project.path / "job").write_bytes(text.encode(encoding))
    (project.path / "list").write_bytes("a\r\nb\r\n".encode(encoding))
    assert [task["argv"][1:] for task in planned(project, file="job")] == [["a", "é"], ["b", "é"]]


def test_idle_and_misspelt_settings_are_named_once(project):
    commands = """
        request_gpu = 1
        notification = never
        +JobRunTime = 2
        +Flavour = "short"
        +Tries = 2
        periodic_remove = NumJobStarts > Tries
    """
    write_job(project, "true", commands, "queue 3\nerror = too.late")
    configure(project, "job_attributes: {Flavour: ignore}")
    warnings = run_job(project).stderr
    assert warnings.count("did you mean 'request_gpus'?") == 1
    assert warnings.count("no effect on this machine: notification, +JobRunTime\n") == 1
    assert warnings.count("'error' comes after the last job") == 1


def test_a_misspelt_executable_gets_its_hint_with_the_error(project):
    project.write("job.sub", "exectuable = /bin/true\nqueue\n")
    assert "did you mean 'executable'?" in run_job(project, expect=2).stderr


def test_the_config_gives_site_attributes_a_meaning(project):
    write_job(project, "sleep 600", '+Flavour = "blink"')
    configure(project, "job_attributes: {Flavour: {time: {blink: 100ms, day: 1d}}}")
    assert "timed out" in run_job(project, expect=1).stderr
    assert "did you mean 'day'" in run_job(project, "--append", '+Flavour="dey"', expect=2).stderr
    configure(project, "job_attributes: {Flavour: {time: 5}}")
    assert "config.yaml:2:" in run_job(project, expect=2).stderr


def test_priority_decides_the_order(project):
    write_job(project, "echo $1 >> ran", "arguments = $(p)\npriority = $(p)", "queue p in 0 5 -1 2")
    run_job(project, "-j", 1)
    assert project.lines("ran") == ["5", "2", "0", "-1"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["-p", "x=1"], "--append NAME=VALUE"),
        (["--attr", "HasWeka"], "NAME=VALUE"),
        (["--metric", "loss=("], "--metric loss"),
        (["--metric", "x=a"], "column 'x' already"),
        (["--append", "queue 2"], "cannot add one"),
        (["--append", "request_cpus = 100000"], "--append:1:16: error"),
    ],
)
def test_bad_flags_are_refused(project, args, words):
    write_job(project, "true", queue="queue x in 1")
    assert words in run_job(project, *args, expect=2).stderr


@pytest.mark.skipif(not CORPUS.exists(), reason=f"there is no {CORPUS}")
def test_a_dry_run_shows_the_jobs_of_public_files(project):
    for case in sorted(path.parent for path in CORPUS.glob("*/job.sub")):
        expected = json.loads((case / "expected.json").read_text().replace("{case}", str(case)))
        options = {"cwd": case, "env": {"PWD": str(case), "USER": "user"}}
        if "error" in expected:
            run_job(project, "--dry-run", expect=2, **options)
            continue
        tasks = planned(project, **options)
        assert [(t["argv"], t["cwd"], t["cpus"], t["gpus"], t["memory_mb"]) for t in tasks] == [
            (
                [job["executable"], *job["argv"]],
                str(case / job["iwd"]),
                job["request_cpus"],
                job["request_gpus"],
                job["request_memory_mb"],
            )
            for job in expected["jobs"]
        ], case.name


def test_a_job_is_stale_once_its_own_script_has_changed(project):
    script = project.write("train.sh", "#!/bin/sh\n")
    script.chmod(0o755)
    commands = [
        "executable = /bin/sh\narguments = -e train.sh",
        "executable = /usr/bin/env\narguments = A=1 bash train.sh",
        f"executable = {script}\narguments = absolute",
        "executable = train.sh\ntransfer_executable = false",
        "executable = /bin/cp\narguments = train.sh copy",
    ]
    project.write("job.sub", "".join(f"{lines}\nqueue\n" for lines in commands))
    run_job(project)
    assert "stale" not in run_job(project).stderr
    project.write("train.sh", "#!/bin/sh\ntrue\n")
    run_job(project)
    assert [task["stale"] for task in project.tasks()] == [True, True, True, True, False]


@pytest.mark.parametrize("pattern", ["dirs *", "dirs */*", "*/*/*/*/*.log"])
def test_a_pattern_does_not_find_musters_own_runs(project, pattern):
    project.write("data/a/b/c/d.log", "")
    write_job(project, "true", queue=f"queue d matching {pattern}")
    run_job(project)
    run_job(project)
    run_job(project, "--new")
    assert project.counts("job.sub") == {"done": 1}
    assert len(planned(project)) == 1


def test_a_pattern_that_names_the_runs_finds_the_others(project):
    project.muster("run", "--dir", "runs/first", "--", "true")
    write_job(project, "true", "arguments = $(d)", "queue d matching dirs runs/*")
    run_job(project)
    assert [task["argv"][1] for task in planned(project)] == ["runs/first/"]
