"""A finished task is current only if all that it came from is."""

import json
import random
import shutil

import pytest
from harness import hold, rounds, wait_until

PIPELINE = r"""
    params: {s: [1, 2, 3]}
    steps:
      a: {run: "echo up={{s}} down={{10 - s}}", metrics: {v: 'up=(\S+)'}}
      total: {over: [], needs: a, run: "echo x={{ sum(a.v) }}", metrics: {x: 'x=(\S+)'}}
      plain: {over: [], needs: a, run: "echo x=0"}
      best:
        over: []
        needs: a
        pick: {metric: v, goal: max}
        run: "echo x={{a.s}}"
        metrics: {x: 'x=(\S+)'}
      last: {over: [], needs: best, run: "echo x={{best.x}}", metrics: {x: 'x=(\S+)'}}
"""


def edit(project, old, new, name="c.yaml"):
    path = project.path / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def stale(project, *args):
    return [task["step"] for task in project.tasks(*args) if task["stale"]]


def xs(project):
    return {row["step"]: row["x"] for row in project.results() if "x" in row}


@pytest.fixture
def pipeline(project):
    project.campaign(PIPELINE)
    project.run()
    assert stale(project) == []
    return project


def test_a_fan_in_that_has_lost_a_member_is_stale_and_a_pick_only_if_it_won(pipeline):
    edit(pipeline, "[1, 2, 3]", "[2, 3]")
    assert stale(pipeline) == ["total", "plain"]
    edit(pipeline, "[2, 3]", "[1, 2]")
    assert stale(pipeline) == ["total", "plain", "best", "last"]
    pipeline.run("--redo", "changed")
    assert (stale(pipeline), xs(pipeline)) == ([], {"total": 3, "best": 2, "last": 2})


def test_a_fan_in_that_has_gained_a_member_is_stale_before_the_launch(pipeline):
    edit(pipeline, "[1, 2, 3]", "[0, 1, 2, 3]")
    assert stale(pipeline) == ["total", "plain"]


def test_a_corrected_metric_makes_stale_what_read_it(pipeline):
    edit(pipeline, "'up=", "'down=")
    assert stale(pipeline) == ["total", "best", "last"]
    assert "3 finished tasks are stale" in pipeline.run().stderr
    pipeline.run("--redo", "changed")
    assert xs(pipeline) == {"total": 24, "best": 1, "last": 1}
    assert [task["attempts"] for task in pipeline.tasks("--steps", "a")] == [1, 1, 1]


def test_what_was_redone_while_a_task_was_out_of_the_campaign_makes_it_stale(project):
    project.campaign("""
        params: {n: [1, 2]}
        steps:
          data: {over: [], run: "date +%N > {{dir}}/out"}
          use: {needs: data, run: "cat {{data.dir}}/out # {{n}}"}
    """)
    project.run()
    project.run("-p", "n=1", "--redo", "all")
    project.run()
    assert [task["params"] for task in project.tasks("--state", "stale")] == [{"n": "2"}]


def test_verdicts_outlive_the_campaign_file(pipeline):
    edit(pipeline, "'up=", "'down=")
    pipeline.run()
    (pipeline.path / "c.yaml").unlink()
    assert stale(pipeline, "runs/c") == ["total", "best", "last"]


def test_a_task_that_a_changed_rule_has_stopped_is_stale(project):
    project.campaign(rf"""
        run: echo loss=1; echo loss=2; {hold("never")}
        metrics: {{loss: 'loss=(\S+)'}}
        stop: {{metric: loss, goal: min, patience: 1}}
    """)
    project.run()
    edit(project, "patience: 1", "patience: 5")
    assert project.tasks()[0]["stale_reason"] == "the rule that stopped it has changed"


@pytest.mark.parametrize("leaves_files", [True, False])
@pytest.mark.parametrize("edited", ["c.yaml", "work.sh", "helper.sh"])
def test_a_task_that_goes_on_from_files_of_another_origin_ends_stale(project, edited, leaves_files):
    project.write("helper.sh", "true # one\n")
    project.write("work.sh", f"{'touch $MUSTER_DIR/ckpt' if leaves_files else ''} # one\n")
    project.campaign("run: 'bash work.sh; test -e fixed # one'")
    project.run(expect=1)
    edit(project, "# one", "# two", edited)
    project.write("fixed", "")
    assert ("stale" in project.run().stderr) == leaves_files
    assert [(task["attempts"], task["stale"]) for task in project.tasks()] == [(2, leaves_files)]
    project.run("--redo", "changed")
    assert stale(project) == []


def test_a_named_file_is_an_input_unless_the_task_writes_it(project):
    project.write("data.txt", "1\n")
    project.write("tally.txt", "")
    project.write("add.sh", 'echo x >> "$2"\n')
    project.campaign("repeats: 2\nrun: bash add.sh data.txt tally.txt >> log.txt")
    project.run("-j", 1)
    project.run("--redo", "all", "-j", 1)
    assert stale(project) == []
    project.write("data.txt", "2\n")
    assert {task["stale_reason"] for task in project.tasks()} == {"data.txt has changed"}
    project.write("data.txt", "1\n")
    assert stale(project) == []
    (project.path / "data.txt").unlink()
    assert stale(project) == []


def test_the_summary_of_a_large_run_counts_every_stale_task(project):
    project.write("work.sh", "true\n")
    project.muster("run", "-p", "n={range: 150}", "--", "sh", "work.sh", "{{n}}")
    project.write("work.sh", "false\n")
    assert "150 finished tasks have changed" in project.muster("status").stdout


def test_accepting_a_change_clears_what_inherited_it_and_is_recorded(pipeline):
    edit(pipeline, "echo up=", "echo  up=")
    assert len(stale(pipeline)) == 7
    assert "stays stale" in pipeline.muster("accept", "--steps", "last", expect=1).stderr
    assert "accepted 3 tasks" in pipeline.muster("accept", "--note", "a blank").stderr
    assert stale(pipeline) == []
    assert "redone" not in pipeline.run("--redo", "changed").stderr
    attempts = json.loads(pipeline.muster("results", "--provenance").stdout)
    assert [len(attempt["accepted"]) for attempt in attempts] == [1, 1, 1, 0, 0, 0, 0]
    assert attempts[0]["accepted"][0]["note"] == "a blank"
    assert "echo up=" in attempts[0]["command"]
    pipeline.muster("report")
    assert "a blank" in (pipeline.path / "runs/c/report.html").read_text()

    edit(pipeline, "echo  up=", "echo up=")
    assert len(stale(pipeline)) == 7


def test_each_cause_can_be_accepted_and_the_next_change_still_shows(pipeline):
    edit(pipeline, "[1, 2, 3]", "[1, 2]")
    pipeline.muster("accept")
    assert stale(pipeline) == []
    edit(pipeline, "'up=", "'down=")
    assert stale(pipeline) == ["total", "best", "last"]


def test_no_mean_mixes_stale_tasks_with_current_ones(project):
    project.write("work.sh", "echo loss=1\n")
    project.campaign(r"""
        params: {model: [a, b], seed: [1, 2]}
        run: bash work.sh {{model}} {{seed}}
        metrics: {loss: 'loss=(\S+)'}
    """)
    project.run()
    shutil.copytree(project.path / "runs/c", project.path / "runs/before")
    project.write("work.sh", "echo loss=5\n")
    project.run("--redo", "changed", "--where", "model == 'a' and seed == 1")

    groups = project.results("runs/c", "--group-by", "model")
    assert [(row["n"], row["stale"], row["loss_mean"]) for row in groups] == [(1, 1, 5), (2, 2, 1)]
    assert [row["loss"] for row in project.results("runs/c", "--best", "loss")] == [5]
    for options in (["--group-by", "model"], ["--format", "latex"], ["--format", "markdown"]):
        shown = project.muster("results", "runs/c", "--columns", "loss", *options)
        assert "stale)" in shown.stdout
    assert "3 tasks are stale" in project.muster("results", "runs/c", "--format", "csv").stderr
    assert "B without 1 stale" in project.muster("compare", "runs/before", "runs/c").stdout


def test_an_edit_during_the_launch_is_told_at_its_end(project):
    project.write("work.sh", "echo began > began\n")
    project.campaign(f"run: bash work.sh; {hold('end')}")
    runner = project.start("run", "c.yaml")
    wait_until(lambda: project.lines("began"))
    project.write("work.sh", "true\n")
    project.release("end")
    assert runner.wait() == 0
    assert any("stale: work.sh has changed" in line for line in project.lines("runner.out"))


class Study:
    """A campaign with every kind of dependency, and the edits that its author may make."""

    def __init__(self, project, rng):
        self.project, self.rng = project, rng
        self.knobs = {"base": 1, "gain": 1, "pattern": "up", "goal": "max", "values": [1, 2, 3]}
        self.knobs |= {"script": 1, "extra": 0, "has_total": True}
        self.save()

    def edit(self):
        knob = self.rng.choice(list(self.knobs))
        self.knobs[knob] = {
            "pattern": self.rng.choice(["up", "down"]),
            "goal": self.rng.choice(["min", "max"]),
            "values": self.rng.sample(range(1, 6), self.rng.randint(1, 3)),
            "has_total": not self.knobs["has_total"],
        }.get(knob, self.rng.randint(1, 3))
        self.save()

    def save(self):
        knobs = self.knobs
        self.project.write("data.sh", f"echo $(($1 * {knobs['script']})) > $MUSTER_DIR/out\n")
        steps = {
            "data": {"over": [], "run": f"bash data.sh {knobs['base']}"},
            "train": {
                "needs": "data",
                "run": f"v=$(( $(cat {{{{data.dir}}}}/out) + {{{{s}}}} * {knobs['gain']} ));"
                "echo $v > {{dir}}/ckpt; echo up=$v down=$((50 - v))",
                "metrics": {"x": knobs["pattern"] + r"=(\S+)"},
            },
            "judge": {
                "follow": {"step": "train", "files": "ckpt"},
                "run": f"echo x=$(( $(cat {{{{file}}}}) + {knobs['extra']} ))",
            },
            "best": {
                "over": [],
                "needs": "train",
                "pick": {"metric": "x", "goal": knobs["goal"]},
                "run": "echo x=$(cat {{train.dir}}/ckpt)",
            },
            "mean": {"over": [], "needs": "judge", "run": "echo x={{ sum(judge.x) }}"},
            "last": {"over": [], "needs": ["best", "mean"], "run": "echo x={{ best.x + mean.x }}"},
        }
        if knobs["has_total"]:
            steps["total"] = {"over": [], "needs": "train", "run": "echo x={{ sum(train.x) }}"}
        for step in list(steps.values())[1:]:
            step.setdefault("metrics", {"x": r"x=(\S+)"})
        self.project.campaign(json.dumps({"params": {"s": knobs["values"]}, "steps": steps}))

    def launch(self):
        options = [
            [],
            ["-p", f"s={self.rng.randint(1, 5)},6"],
            ["--steps", self.rng.choice(["data", "train", "judge", "best"])],
        ]
        redo = [[], [], ["--redo", "changed"], ["--redo", "all"]]
        self.project.run(*self.rng.choice(options), *self.rng.choice(redo))

    def results(self, run):
        rows = self.project.results(run)
        return sorted((r["step"], r.get("s", ""), r["state"], r["stale"], r.get("x")) for r in rows)


@pytest.mark.parametrize("seed", range(rounds(3, 12)))
def test_after_any_history_redoing_what_has_changed_gives_a_fresh_runs_results(project, seed):
    rng = random.Random(seed)
    study = Study(project, rng)
    project.run()
    for round_number in range(3):
        for _ in range(5):
            rng.choice([study.edit, study.launch])()
        project.run("--redo", "changed")
        project.run("--dir", f"fresh-{round_number}")
        assert study.results("runs/c") == study.results(f"fresh-{round_number}")


@pytest.mark.parametrize(
    "words", ["d/*.csv", "$PWD/d/a.csv", '"$(pwd)/d/a.csv"', "x,d/a.csv", "; D=d; : ${D}/a.csv"]
)
def test_a_file_is_named_however_the_shell_is_told_of_it(project, words):
    project.write("d/a.csv", "1")
    project.campaign(f"run: |\n  true {words}")
    project.run()
    project.write("d/a.csv", "2")
    assert stale(project) == ["main"]


def test_a_pruned_task_is_stale_once_all_that_beat_it_have_left(project):
    project.campaign(rf"""
        params: {{n: [1, 2]}}
        run: echo loss={{{{n}}}}; test {{{{n}}}} = 1 || {hold("alone")}
        metrics: {{loss: 'loss=(\S+)'}}
        stop: {{metric: loss, goal: min, halving: {{first: 1, factor: 2}}}}
    """)
    project.run("-j", 1)
    project.release("alone")
    edit(project, "[1, 2]", "[2]")
    project.run("--redo", "changed")
    assert [(task["state"], task["attempts"]) for task in project.tasks()] == [("done", 1)]
