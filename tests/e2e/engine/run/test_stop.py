"""`stop` ends trainings that have stalled or fallen behind, and that counts as success."""

import json
from pathlib import Path

import pytest
from harness import hold, wait_until
from mishaps import crash, wait_for_lines
from pipelines import edit, states_of, tasks_of, until_lines

NEVER = hold("never")


def own_series(project, rule, run, params="{}", more=""):
    project.campaign(
        f"""
        params: {params}
        run: |
          {run}
        metrics: {{loss: 'loss=(\\S+)'}}
        stop: {{metric: loss, {rule}}}
        {more}
        """
    )


def report(*values):
    return "printf 'loss=%s\\n' " + " ".join(map(str, values))


def judged(project, rule, series, then=NEVER):
    """Trainings that write a checkpoint for each value of a series, for a follower to report."""
    project.campaign(
        """
        params: {series: SERIES}
        steps:
          train:
            run: |
              i=0
              for value in {{raw(series)}}; do
                i=$((i + 1)); echo $value > {{dir}}/draft; mv {{dir}}/draft {{dir}}/ckpt-$i
              done
              THEN
            stop: {metric: validate.error, goal: min, RULE}
          validate:
            follow: {step: train, files: ckpt-*}
            run: cat {{file}} | tee -a seen
            metrics: {error: '(\\S+)'}
          drive:
            needs: validate
            pick: {metric: error, goal: min}
            run: cat {{validate.file}} >> driven
        """.replace("SERIES", str(series))
        .replace("RULE", rule)
        .replace("THEN", then)
    )


def wait_for_stops(project, count):
    def stopped():
        status = project.muster("status", "--json", expect=None)
        return json.loads(status.stdout)["counts"].get("stopped", 0) if status.stdout else 0

    wait_until(lambda: stopped() >= count, f"{count} stopped tasks")


@pytest.mark.parametrize(
    ("rule", "values", "best"),
    [
        ("goal: min", (3, 1, 2, 1), 1),
        ("goal: max", (1, 3, 2, 2), 3),
        ("goal: min, min_delta: 0.5", (3, 2.9, 2.8), 3),
    ],
)
def test_patience_stops_a_task_whose_own_series_has_stalled(project, rule, values, best):
    own_series(project, f"{rule}, patience: 2", f"{report(*values)}; {NEVER}", more="retries: 2")
    project.run()
    project.run()
    (task,) = project.tasks()
    assert (task["state"], task["attempts"]) == ("stopped", 1)
    assert f"has not beaten {best} in 2 reports" in task["reason"]


@pytest.mark.parametrize("rule", ["patience: 100", "halving: true"])
@pytest.mark.parametrize("values", [(2, "nan"), ("nan", "nan", "nan")])
def test_any_rule_stops_a_task_whose_metric_has_become_nan(project, rule, values):
    own_series(project, f"goal: min, {rule}", f"{report(*values)}; {NEVER}")
    project.run()
    [task] = project.tasks()
    halves = rule.startswith("halving")
    ending = ", so halving has cut it short" if halves else ""
    assert task["reason"] == "stopped early: loss has become nan" + ending
    assert (task["pruned"], task["stale"]) == (halves, False)


def test_a_task_that_keeps_improving_outlasts_one_that_is_stopped(project):
    run = f"{report('{{raw(series)}}')}; {hold('end')}"
    own_series(project, "goal: min, patience: 2", run, "{series: [3 4 2 5 1 6, 1 2 3]}")
    project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(running=1, stopped=1)
    project.release("end")
    project.wait_for_counts(done=1, stopped=1)
    assert states_of(project, "main") == ["done", "stopped"]


def test_patience_on_a_followers_metric_stops_training_and_the_best_is_driven(project):
    judged(project, "patience: 2", ["5 1 2 3"])
    project.run("-j", 2)
    assert states_of(project, "train") == ["stopped"]
    assert project.lines("driven") == ["1"]


def test_the_mean_of_a_checkpoints_judges_feeds_the_rule(project):
    judged(project, "patience: 1", ["1,5 4,4"])
    edit(project, "run: cat {{file}} |", "params: {k: [1, 2]}\n    run: cut -d, -f{{k}} {{file}} |")
    project.run("-j", 3)
    assert "has not beaten 3 in 1 report" in tasks_of(project, "train")[0]["reason"]


@pytest.mark.parametrize("room", [("-j", 2), ("--cpus", 3)])
def test_followers_get_their_turn_when_trainings_outnumber_the_slots(project, room):
    judged(project, "patience: 1", [f"{n} 9" for n in range(5)])
    project.run(*room)
    assert states_of(project, "train") == ["stopped"] * 5
    assert sorted(project.lines("driven")) == list("01234")


def test_followers_get_their_turn_on_the_gpus_too(project):
    judged(project, "patience: 1", [f"{n} 9" for n in range(4)])
    edit(project, "    stop:", "    gpus: 1/2\n    stop:")
    edit(project, "    follow:", "    gpus: 1/3\n    follow:")
    project.run("-j", 8, "--devices", "0")
    assert states_of(project, "train") == ["stopped"] * 4


def test_with_one_slot_the_run_still_ends(project):
    judged(project, "patience: 1", ["1 2", "3 4"], then="true")
    project.run("-j", 1)
    assert sorted(project.lines("driven")) == ["1", "3"]


def test_halving_stops_all_outside_the_best_third_by_their_own_series(project):
    run = f"{report('{{n}}')}; {hold('end')}"
    rule = "goal: min, halving: {first: 1, factor: 3}"
    own_series(project, rule, run, "{n: [6, 5, 4, 3, 2, 1]}")
    project.start("run", "c.yaml", "-j", 6)
    wait_for_stops(project, 1)
    wait_until(lambda: states_of(project, "main")[:4] == ["stopped"] * 4, "the worst to stop")
    assert states_of(project, "main")[5] == "running"


def test_halving_on_a_followers_metric_compares_trainings_at_each_rung(project):
    judged(project, "halving: {first: 2, factor: 2}", ["1 5", "9 2"], then=hold("end"))
    project.start("run", "c.yaml", "-j", 3)
    wait_for_stops(project, 1)
    # The supervisor's journal shows the stop a moment before the runner adds the rule's reason.
    wait_until(lambda: "stopped early: " in tasks_of(project, "train")[0]["reason"], "the reason")
    behind, ahead = tasks_of(project, "train")
    assert "after 2 reports, its error of 5 was not among the best 1 of 2" in behind["reason"]
    assert ahead["state"] == "running"


def test_halving_measures_new_trials_against_those_of_earlier_launches(project):
    run = f"{report('{{n}}')}; test {{{{n}}}} = 1 || {NEVER}"
    own_series(project, "goal: min, halving: {first: 1, factor: 2}", run, "{n: [1]}")
    project.run()
    project.run("-p", "n=1,2")
    assert states_of(project, "main") == ["done", "stopped"]


def test_patience_on_a_follower_is_not_forgotten_in_a_crash(project):
    then = f"{hold('on')}; echo 3 > {{{{dir}}}}/ckpt-3; {NEVER}"
    judged(project, "patience: 2", ["1 2"], then=then)
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "seen", 2)
    crash(runner)
    project.release("on")
    project.run("-j", 2)
    assert "has not beaten 1 in 2" in tasks_of(project, "train")[0]["reason"]
    assert sorted(project.lines("seen")) == ["1", "2", "3"]


def test_patience_on_an_own_series_is_not_forgotten_in_a_crash(project):
    run = f"{report(1, 2)}; echo x >> began; {until_lines('on', 1)}; {report(3)}; {NEVER}"
    own_series(project, "goal: min, patience: 2", run)
    runner = project.start("run", "c.yaml")
    wait_for_lines(project, "began", 1)
    crash(runner)
    project.write("on", "x\n")
    project.run()
    assert "has not beaten 1 in 2" in project.tasks()[0]["reason"]
    assert project.lines("began") == ["x"]


def bytes_read_by(process):
    counters = Path(f"/proc/{process.pid}/io").read_text().split()
    return int(counters[counters.index("rchar:") + 1])


def test_a_log_that_was_read_while_it_grew_is_not_read_again(project):
    size = 16 << 20
    project.campaign(
        f"""
        steps:
          train:
            run: |
              for i in 4 3 2 1; do
                head -c {size // 4} < <(yes 'a line of chatter'); echo; echo loss=$i; sleep 0.05
              done
              echo loss=9; {NEVER}
            metrics: {{loss: 'loss=(\\S+)'}}
            stop: {{metric: loss, goal: min, patience: 1}}
          after:
            needs: train
            run: echo {{{{train.loss}}}} > last; {NEVER}
        """
    )
    runner = project.start("run", "c.yaml")
    assert float(wait_for_lines(project, "last", 1)[0]) == 9
    assert size < bytes_read_by(runner) < 1.5 * size
