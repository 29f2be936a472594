"""Parameters in a real run. tests/unit/formats/native has the rules of expansion."""

import json

import pytest


def test_a_glob_gives_files_in_natural_order_from_the_campaigns_folder(project):
    for name in ["10.yaml", "9.yaml", "a b.yaml", "other.txt"]:
        project.write(f"sub/configs/{name}", name)
    project.write("sub/c.yaml", "params: {config: {glob: configs/*.yaml}}\nrun: cat {{config}}")
    project.muster("run", "sub/c.yaml")
    logs = [project.muster("logs", "sub/c.yaml", id, "--stdout").stdout for id in (1, 2, 3)]
    assert logs == ["9.yaml", "10.yaml", "a b.yaml"]
    assert project.counts("sub/c.yaml") == {"done": 3}


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_campaign_runs_however_an_editor_saved_it(project, encoding, line_end):
    text = "params:\n  v: [caf\xe9]\nrun: |\n  echo {{v}} > out\n  echo two >> out\n"
    (project.path / "c.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))
    project.run()
    assert (project.path / "out").read_bytes() == "caf\xe9\ntwo\n".encode()


@pytest.mark.parametrize("nothing", ["null", "~", "NULL"])
def test_null_is_no_value_and_alone_prints_as_typed(project, nothing):
    project.campaign(f"""
        params: {{ckpt: [{nothing}, a.pt, "nul"]}}
        run: [echo, "{{{{ ['--ckpt', ckpt] if ckpt else [] }}}}", "{{{{ckpt}}}}"]
    """)
    assert [task["argv"][1:] for task in project.planned()][:2] == [
        [nothing],
        ["--ckpt", "a.pt", "a.pt"],
    ]
    project.run()
    assert len(project.tasks("--where", "ckpt")) == 2


@pytest.mark.parametrize("pattern", ["**/*.csv", "*/*/*/*/*.csv", "*"])
def test_a_glob_never_matches_a_run(project, pattern):
    project.write("a/b/c/d/e.csv", "")
    project.campaign(f"params: {{f: {{glob: '{pattern}'}}}}\nrun: touch {{{{dir}}}}/out.csv")
    project.run()
    first = project.counts()
    project.run()
    assert project.counts() == first


ARGPARSE = """
import argparse, json
parser = argparse.ArgumentParser()
parser.add_argument("--optim.lr", type=float)
parser.add_argument("--run-name")
parser.add_argument("--layers", type=int, nargs="+")
parser.add_argument("--amp", action="store_true")
parser.add_argument("--ckpt", default="none")
print(json.dumps(vars(parser.parse_args())))
"""


@pytest.mark.parametrize(
    "run", ["python3 t.py {{muster.flags}}", "[python3, t.py, '{{muster.flags}}']"]
)
def test_flags_reach_argparse_as_the_values_that_they_are(project, run):
    project.write("t.py", ARGPARSE)
    project.campaign(f"""
        params:
          optim.lr: -1e-3
          run-name: "--it's $(x) *"
          layers: [[64, -32]]
          amp: [true, false]
          ckpt: null
        run: {run}
    """)
    project.run()
    seen = [json.loads(project.muster("logs", id, "--stdout").stdout) for id in (1, 2)]
    rest = {"optim.lr": -0.001, "run_name": "--it's $(x) *", "layers": [64, -32], "ckpt": "none"}
    assert seen == [{**rest, "amp": True}, {**rest, "amp": False}]


def test_a_follower_passes_its_writers_parameters_and_then_its_own(project):
    project.campaign("""
        params: {o.lr: [1]}
        steps:
          train: {params: {o.wd: [2]}, repeats: 1, run: "echo x > {{dir}}/a.pt"}
          test:
            follow: {step: train, files: "*.pt"}
            params: {split: [val]}
            run: [echo, "{{muster.flags}}"]
    """)
    project.run()
    assert project.tasks("--steps", "test")[0]["argv"][1:] == [
        "--o.lr=1",
        "--o.wd=2",
        "--split=val",
    ]


def test_names_with_dots_work_from_the_command_line_to_the_report(project):
    def muster(*words):
        return project.muster(*words).stdout

    line = ["--metric", r"x=optim.lr=(\S+)", "--", "echo", "{{muster.flags}}"]
    muster("run", "-p", "a.optim.lr=1,2", "-p", "a.sched.lr=3,4", *line)
    assert [task["id"] for task in project.tasks("--where", "a.optim.lr == 2")] == [3, 4]
    assert "a.optim.lr=2 a.sched.lr=3" in muster("status")
    view = ["--derive", "d=a.optim.lr * 10", "--sort", "-a.sched.lr", "--columns", "a.sched.lr,d"]
    rows = muster("results", *view, "--format", "csv").split()
    assert rows == ["a.sched.lr,d", "4,10", "4,20", "3,10", "3,20"]
    groups = json.loads(muster("results", "--group-by", "a.optim.lr", "--format", "json"))
    assert [(group["n"], group["x_mean"]) for group in groups] == [(2, 1), (2, 2)]
    muster("report", "-o", "r.html")
    assert "a.sched.lr" in (project.path / "r.html").read_text()
    mistake = project.muster("status", "--where", "a.optim.lrr > 1", expect=2)
    assert "did you mean 'a.optim.lr'" in mistake.stderr
