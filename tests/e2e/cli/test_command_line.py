"""The command line of `muster run`: one-liners, -p, --dry-run, and the defaults in config.yaml."""

import json
import os

import pytest

COMMANDS = ["run", "status", "logs", "cancel", "results"]


def rehearse(project, *args):
    return json.loads(project.muster("run", "--dry-run", "--json", *args).stdout)["tasks"]


def files(project):
    return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}


def test_a_one_liner_sweeps_measures_and_resumes(project):
    line = ["--metric", r"square=is (\d+)", "--", "echo is {{n * n}} | tee -a ran"]
    project.muster("run", "-p", "n=2,3", *line)
    project.muster("run", "-p", "n=2,3,4", *line)
    assert [row["square"] for row in project.results()] == [4, 9, 16]
    assert len(project.lines("ran")) == 3


def test_the_words_of_a_one_liner_stay_words(project):
    (task,) = rehearse(project, "-p", "v=a b", "--", "echo", "{{v}}", "$HOME", "--help", "--", "")
    assert task["argv"] == ["echo", "a b", "$HOME", "--help", "--", ""]


def test_different_one_liners_do_not_share_a_run(project):
    project.muster("run", "--", "touch", "a")
    project.muster("run", "--", "touch", "b")
    assert (project.path / "b").exists()
    assert len(list(project.path.glob("runs/touch-*"))) == 2


def test_flags_stand_for_the_settings_of_a_file(project):
    flags = ["--name", "mine", "--repeats", 2, "--retries", 1, "--task-memory", "1M"]
    project.muster("run", *flags, "--", "false", expect=1)
    tasks = project.tasks("runs/mine")
    assert [(task["attempts"], task["memory_mb"]) for task in tasks] == [(2, 1), (2, 1)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("1e-2,010", ["1e-2", "010"]),
        ("'a,b',\"c,d\"", ["a,b", "c,d"]),
        ("[1,2],(3,4)", ["[1,2]", "(3,4)"]),
        ("it's,a=b", ["it's", "a=b"]),
        ("a,", ["a", ""]),
        ("-1,{{x}}", ["-1", "{{x}}"]),
        ("{range: [1, 3]}", ["1", "2"]),
    ],
)
def test_p_splits_at_commas_outside_quotes_and_brackets(project, given, expected):
    tasks = rehearse(project, "-p", f"v={given}", "--", "echo", "{{v}}")
    assert [task["argv"][1] for task in tasks] == expected


def test_a_dry_run_shows_commands_and_writes_nothing(project):
    project.campaign("params: {n: [1, a b]}\nsnapshot: ['*.yaml']\nrun: touch {{n}}")
    lines = project.run("--dry-run").stdout.splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["touch 1", "touch 'a b'"]
    assert os.listdir(project.path) == ["c.yaml"]


def test_a_dry_run_leaves_an_existing_run_as_it_is(project):
    project.campaign("params: {n: [1]}\nrun: 'true'")
    project.run()
    before = files(project)
    assert [task["state"] for task in project.planned("-p", "n=1,2")] == ["done", "pending"]
    assert [task["state"] for task in project.planned("--redo", "all")] == ["pending"]
    assert [task["state"] for task in project.planned("--new")] == ["pending"]
    assert files(project) == before


@pytest.mark.parametrize(
    "text",
    [
        "run: [no-such-program]",
        "run: 'true'\ncwd: nowhere",
        "run: 'true'\ninputs: nothing.txt",
        "run: 'true'\ncpus: 100000",
        "run: 'true'\nmemory: 900T",
    ],
)
def test_what_the_machine_lacks_stops_a_run_but_not_a_dry_run(project, text):
    project.campaign(text)
    assert ": warning: " in project.run("--dry-run").stderr
    assert ": error: " in project.run(expect=2).stderr
    assert os.listdir(project.path) == ["c.yaml"]


def test_a_dry_run_and_status_describe_a_task_alike(project):
    project.campaign(r"""
        name: named
        params: {n: [1]}
        env: {A: b}
        memory: 1G
        run: [echo, "m={{n}}"]
        metrics: {m: 'm=(\d)'}
    """)
    planned = json.loads(project.run("--dry-run", "--json", "--memory", "1G").stdout)
    assert (planned["name"], planned["counts"]) == ("named", {"pending": 1})
    folder = planned["tasks"][0]["dir"]
    expected = {
        "id": 1,
        "step": "main",
        "params": {"n": "1"},
        "argv": ["echo", "m=1"],
        "env": {
            "A": "b",
            "MUSTER_DIR": folder,
            "MUSTER_TASK": "1",
            "MUSTER_ATTEMPT": "1",
            "CUDA_VISIBLE_DEVICES": "",
        },
        "cwd": str(project.path),
        "dir": folder,
        "cpus": 1,
        "gpus": 0,
        "memory_mb": 1024,
        "state": "pending",
        "reason": None,
        "stale": False,
        "exit_code": None,
        "attempts": 0,
        "metrics": {},
    }
    assert {key: planned["tasks"][0][key] for key in expected} == expected
    project.run("--memory", "1G")
    expected.update(state="done", exit_code=0, attempts=1, metrics={"m": 1})
    (task,) = project.tasks("runs/named")
    assert {key: task[key] for key in expected} == expected


def test_config_yaml_gives_defaults_that_flags_override(project):
    project.write(".config/muster/config.yaml", "cpus: 3\nmemory: 2G")
    project.campaign("run: 'true'")
    assert "3 CPUs, 2 GiB" in project.run().stderr
    assert "5 tasks at once, 1 GiB" in project.run("--new", "-j", 5, "--memory", "1G").stderr


def test_mistakes_in_config_yaml_are_shown_where_they_stand(project):
    project.write(".config/muster/config.yaml", "cpu: 3\ngrace: 5")
    message = project.muster("run", "--", "true", expect=2).stderr
    assert "config.yaml:1:1: error: unknown setting 'cpu'" in message
    assert "config.yaml:2:8: error:" in message


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_tidy_help(project, command):
    assert f"  {command} " in project.muster("--help").stdout
    text = project.muster(command, "--help").stdout
    assert text.startswith(f"Usage: muster {command} ")
    assert "--where" in text
    assert "\n\n\n" not in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("stauts", "did you mean 'status'"),
        ("c.yaml", "muster run c.yaml"),
        ("run", "nothing to run"),
        ("run missing.yaml", "missing.yaml"),
        ("run c.yaml --dryrun", "did you mean '--dry-run'"),
        ("run c.yaml -j 0", "-j cannot be '0'"),
        ("run c.yaml -j", "--jobs needs a value"),
        ("run c.yaml -p seed=1 -p seed=2", "twice"),
        ("run -p a=1 -p a=2 -- true", "twice"),
        ("run /dev/stdin --dry-run", "save it to a file"),
        ("run -- A=1 true", "'env' in front"),
        ("run c.yaml --memory lots", "--memory"),
        ("run c.yaml --grace 5", "--grace"),
        ("run c.yaml --redo some", "changed"),
        ("run c.yaml -p sed=1", "did you mean 'seed'"),
        ("run c.yaml -p seed", "'='"),
        ("run c.yaml --time 1h", "set 'time'"),
        ("run c.yaml --steps mian", "did you mean 'main'"),
        ("run c.yaml --dir c.yaml", "is a file"),
        ("run c.yaml -- true", "both"),
        ("run -p a=1 -- echo {{b}}", "unknown name 'b'"),
        ("status", "there is no run"),
        ("results c.yaml", "has no run"),
    ],
)
def test_wrong_usage_is_explained_and_creates_nothing(project, line, words):
    project.campaign("params: {seed: [1]}\nrun: touch ran")
    result = project.muster(*line.split(), expect=2)
    assert words in result.stderr
    assert "hint: " in result.stderr
    assert result.stdout == ""
    assert os.listdir(project.path) == ["c.yaml"]
