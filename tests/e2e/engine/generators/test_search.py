"""A search with real processes: kills, cards, halving, and what the commands say of it."""

import random

import pytest
from gpu_scene import HOLD, TWO_CARDS, Scene
from harness import hold, rounds
from mishaps import crash, cut_power, exit_of, wait_for_lines
from pipelines import edit
from studies import SEARCH


def bowl(project, samples, then="true", more=""):
    project.campaign(f"""
        params: {{x: {{uniform: [-2, 2]}}, shape: {{choice: [flat, steep]}}}}
        samples: {samples}
        search: {{metric: loss, goal: min}}
        run: |
          echo {{{{muster.trial}}}} {{{{x}}}} {{{{shape}}}} >> started
          echo loss={{{{ (x - 0.3) ** 2 * (1 if shape == 'flat' else 9) }}}}
          {then}
        metrics: {{loss: 'loss=(\\S+)'}}
        {more}
    """)


def test_killed_runners_lose_no_trial_and_leave_the_same_search_as_none(project):
    bowl(project, 30)
    project.run("-j", 1, "--dir", "calm")
    calm = project.lines("started")
    (project.path / "started").unlink()

    for count in sorted(random.Random(1).sample(range(1, 25), rounds(4, in_ci=10))):
        runner = project.start("run", "c.yaml", "-j", 1)
        wait_for_lines(project, "started", count)
        runner.kill()
        exit_of(runner)
    project.run("-j", 1)
    assert project.lines("started") == calm
    assert project.counts("c.yaml") == {"done": 30}


def test_trials_that_a_power_cut_has_ended_run_again_with_their_settings(project):
    bowl(project, 12, then=f"test {{{{muster.trial}}}} -lt 6 || {hold('all')}")
    project.start("run", "c.yaml", "-j", 3)
    before = wait_for_lines(project, "started", 9)
    cut_power(project)
    project.release("all")
    project.run("-j", 3)
    started = project.lines("started")
    assert len(started) == 15 and len(set(started)) == 12
    assert {line for line in started if started.count(line) == 2} == {
        line for line in before if int(line.split()[0]) >= 6
    }


def test_status_has_the_best_so_far_without_a_runner(project):
    bowl(project, 20, then=f"test {{{{muster.trial}}}} -lt 5 || {hold('all')}")
    runner = project.start("run", "c.yaml", "-j", 1)
    wait_for_lines(project, "started", 6)
    crash(runner)
    best = min(project.results("--state", "done"), key=lambda row: row["loss"])
    shown = project.muster("status").stdout
    assert "5 of 20 trials" in shown
    assert f"x={best['x']} shape={best['shape']}" in shown.split("best")[1]


def test_trials_fill_the_cards(project):
    scene = Scene(project, TWO_CARDS)
    bowl(project, 10, then=f"gpu_task {HOLD}", more="gpus: 1/3")
    runner = scene.start()
    scene.wait_for_events("start", 6)
    scene.finish(runner)
    assert scene.most_at_once("0") == scene.most_at_once("1") == 3
    assert project.counts() == {"done": 10}


def test_halving_cuts_trials_short_and_the_best_is_one_that_ended(project):
    project.campaign(f"""
        params: {{x: {{uniform: [0, 1]}}}}
        samples: 5
        search: {{metric: loss, goal: min, start: [{{x: 0.1}}, {{x: 0.2}}, {{x: 0.3}}, {{x: 0.9}}]}}
        run: |
          echo loss={{{{x}}}}
          test {{{{x}}}} != 0.9 || {hold("never")}
          echo loss={{{{1 + x}}}}
        metrics: {{loss: 'loss=(\\S+)'}}
        stop: {{metric: loss, goal: min, halving: {{first: 1}}}}
    """)
    message = project.run("-j", 1).stderr
    assert project.tasks()[3]["state"] == "stopped"
    assert "cut short" in message and "x=0.9" not in message.split("best")[-1]
    project.muster("report", "-o", "page.html")
    page = (project.path / "page.html").read_text()
    assert page.count(">cut short</text>") == 2  # In the history, and the parallel coordinates.
    assert '<circle fill="none"' in page and 'stroke-dasharray="4 2.5"' in page


def test_the_best_of_the_results_is_the_best_trial_and_not_a_lucky_seed(project):
    project.campaign("""
        samples: 3
        search: {metric: loss, goal: min}
        params: {x: {choice: [0, 1, 2]}, seed: [0, 1]}
        run: echo loss={{ [[0, 10], [2, 3], [1, 1]][x][seed] }}; test {{x}}{{seed}} != 21
        metrics: {loss: 'loss=(.+)'}
    """)
    project.run(expect=1)
    assert [(row["x"], row["loss"]) for row in project.results("--best", "loss")] == [
        ("1", 2),
        ("1", 3),
    ]
    assert [row["x"] for row in project.results("--group-by", "x", "--best", "loss")] == ["1"]
    assert "**2.5" in project.muster("results", "--group-by", "x", "--format", "markdown").stdout
    (search,) = project.status()["searches"]
    assert search["trials"] == 3
    assert search["best"] | {"trial": 0} == {"trial": 0, "value": 2.5, "n": 2, "params": {"x": "1"}}


def test_the_best_by_a_former_metric_is_not_that_by_the_present_one(project):
    project.campaign("""
        samples: 2
        search: {metric: loss, goal: min}
        params: {x: {choice: [1, 2]}}
        run: echo loss={{x}} error={{-x}}
        metrics: {loss: 'loss=(\\S+)', error: 'error=(\\S+)'}
    """)
    project.run()
    edit(project, "metric: loss", "metric: error")
    assert [row["x"] for row in project.results("--best", "loss")] == ["1"]
    assert [row["x"] for row in project.results("--best", "error")] == ["2"]


@pytest.mark.parametrize(
    ("above", "inside", "each"),
    [
        ("x: {uniform: [0, 1]}", "seed: [0, 1]", "setting"),
        ("seed: [0, 1]", "x: {uniform: [0, 1]}", "seed"),
    ],
)
def test_a_pick_that_would_have_too_little_to_choose_from_is_refused(project, above, inside, each):
    project.campaign(f"""
        samples: 3
        search: {{metric: train.loss, goal: min}}
        params: {{{above}}}
        steps:
          train: {{params: {{{inside}}}, run: "echo {{{{muster.flags}}}}"}}
          confirm: {{needs: train, pick: {{metric: loss, goal: min, top: 2}}, run: "true"}}
    """)
    message = project.run(expect=2).stderr
    assert "c.yaml:6:" in message and f"for each {each}" in message and "over: []" in message


def test_the_results_name_the_setting_that_each_rank_has_run_again(project):
    project.campaign(SEARCH)
    project.run("-j", 2)
    means = {}
    for row in project.results("--steps", "train", "--state", "done"):
        means.setdefault((row["muster.trial"], row["lr"]), []).append(row["loss"])
    leaders = sorted(means, key=lambda trial: sum(means[trial]))[:2]
    again = project.results("--steps", "confirm")
    assert [(row["muster.trial"], row["lr"], row["seed"]) for row in again] == [
        (*trial, seed) for trial in leaders for seed in "78"
    ]
