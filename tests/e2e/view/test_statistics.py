"""Goals are never guessed, only like is averaged with like, and no value counts twice."""

import json

import pytest
from harness import hold


def test_an_unknown_goal_is_asked_for_and_nothing_is_bold(project):
    project.campaign(
        "params: {v: [1, 2]}\nrun: echo {{v}}\nmetrics: {mine: {pattern: ., reduce: max}}"
    )
    project.run()
    assert "--goal mine=max" in project.muster("results", "--best", "mine", expect=2).stderr
    assert "**" not in project.muster("results", "--format", "markdown").stdout
    assert "**2**" in project.muster("results", "--format", "markdown", "--goal", "mine=max").stdout
    project.muster("report")
    assert "Lowest" not in (project.path / "runs/c/report.html").read_text()


@pytest.mark.parametrize("base", [20, 200])
def test_without_a_goal_a_change_either_way_fails_the_gate(project, base):
    project.campaign("params: {b: 80, seed: [1, 2, 3]}\nrun: echo {{b + seed}}\nmetrics: {q: .+}")
    project.run("--dir", "a")
    project.run("--dir", "b", "-p", f"b={base}")
    result = project.muster("compare", "a", "b", "--fail-if-worse", "5%", expect=1)
    assert "--goal q=max" in result.stderr
    assert "better" not in result.stdout


@pytest.mark.parametrize(
    ("name", "values", "is_pooled"),
    [
        ("seed", "7, 42", True),
        ("data_seed", "7, 42", True),
        ("run", "1, 2", True),
        ("fold", "0, 1", True),
        ("run", "baseline, ours", False),
        ("fold", "5, 10", False),
        ("replica", "1, 4", False),
        ("seed_size", "1, 2", False),
        ("num_seeds", "1, 2", False),
        ("fix_seed", "0, 1", False),
    ],
)
def test_only_real_seeds_are_pooled(project, name, values, is_pooled):
    project.campaign(f"params: {{{name}: [{values}]}}\nrun: echo 1\nmetrics: {{loss: .+}}")
    project.run()
    changes = json.loads(project.muster("compare", "runs/c", "runs/c", "--json").stdout)["changes"]
    assert [change["a"]["n"] for change in changes] == ([2] if is_pooled else [1, 1])


def test_a_pruned_task_is_counted_apart_and_what_needs_it_is_passed_over(project):
    project.campaign(rf"""
        params: {{seed: [1, 2]}}
        steps:
          train:
            run: |
              echo loss={{{{seed}}}}; test {{{{seed}}}} = 1 || {hold("never")}
              touch {{{{dir}}}}/m
            metrics: {{loss: 'loss=(\S+)'}}
            stop: {{metric: loss, goal: min, halving: {{first: 1, factor: 2}}}}
          test: {{needs: train, run: "cat {{{{train.dir}}}}/m"}}
          plot: {{needs: test, run: "true"}}
          all: {{over: [], needs: [train, plot], run: "echo {{{{train.loss}}}} >> seen"}}
    """)
    for _ in range(2):
        project.run("-j", 1)
        assert project.counts() == {"done": 4, "stopped": 1, "skipped": 2}
        assert project.lines("seen") == ["1"]
    (group,) = project.results("--steps", "train", "--group-by", "step")
    assert (group["n"], group["pruned"], group["missing"], group["loss_mean"]) == (1, 1, 0, 1)
    assert "(pruned)" in project.muster("results", "--columns", "loss").stdout


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("touch $MUSTER_DIR/ck; echo a=5; echo a=9", "echo a=7", (9, 3)),
        ("echo a=5; echo a=9", "echo a=6; echo a=7", (7, 2)),
        ("touch $MUSTER_DIR/log; echo step 1 a=9", "echo step 1 a=5; echo step 2 a=7", (7, 2)),
        ("touch $MUSTER_DIR/ck; echo a=5; printf a=9", "echo a=7", (7, 2)),
    ],
)
def test_metrics_span_the_attempts_that_a_task_went_on_from(project, first, second, expected):
    project.campaign(rf"""
        retries: 1
        run: if [ {{{{attempt}}}} = 1 ]; then {first}; exit 1; fi; {second}
        metrics:
          top: {{pattern: 'a=(\S+)', reduce: max}}
          lines: {{pattern: 'a=(\S+)', reduce: count}}
    """)
    project.run()
    assert [(row["top"], row["lines"]) for row in project.results()] == [expected]
