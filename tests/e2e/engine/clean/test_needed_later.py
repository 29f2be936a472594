"""A task that needs what has been cleaned says so, and how to get it back."""

import re
import shlex

import pytest
from cleaning import SAVE, clean, sweep, with_model
from harness import hold
from mishaps import exit_of
from pipelines import append, edit, states_of

READ = "cat {{train.dir}}/model.pt > /dev/null; echo ran >> ran"


def cleaned_sweep(project, more=""):
    sweep(project, more=more)
    project.run()
    clean(project, "--keep-best", 1, "--by", "loss")


def follow_hint(project, message):
    project.muster(*shlex.split(re.search("'muster (run .*? --redo all)'", message)[1]))


@pytest.mark.parametrize(
    "settings",
    [
        f"run: '{READ}'",
        "run: 'ls {{train.dir}}; echo ran >> ran'",
        "run: 'ls {{train.dir}}/*.pt; echo ran >> ran'",
        "env: {FROM: '{{train.dir}}'}, run: 'echo ran >> ran'",
    ],
)
def test_a_new_task_says_what_is_gone_and_the_command_that_it_names_mends_that(project, settings):
    cleaned_sweep(project)
    append(project, f"  test: {{needs: train, {settings}}}")
    assert "2 tasks of step 'test' cannot start" in project.run("--dry-run").stderr
    warning = project.run(expect=1).stderr
    assert (states_of(project, "test"), project.lines("ran")) == (
        ["done", "failed", "failed"],
        ["ran"],
    )
    reason = project.tasks(5)[0]["reason"]
    assert re.search(r"task 2 \(train lr=2\), which 'muster clean' has removed \(.*\.pt\)", reason)
    follow_hint(project, warning)
    project.run()
    assert [task["cleaned"] for task in project.tasks()] == [False] * 6


def test_a_finished_task_is_not_given_up_for_a_redo_that_cannot_start(project):
    cleaned_sweep(project, f"test: {{needs: train, run: '{READ}'}}")
    assert "cannot be redone" in project.run("--steps", "test", "--redo", "all", expect=2).stderr
    assert project.counts() == {"done": 6}
    assert "clean" not in project.run("--redo", "all").stderr
    assert with_model(project) == [1, 2, 3]


def test_the_command_also_makes_again_what_the_maker_needs(project):
    project.campaign(f"""
        steps:
          prepare: {{run: "{SAVE}"}}
          train: {{needs: prepare, run: "cp {{{{prepare.dir}}}}/model.pt {{{{dir}}}}"}}
        """)
    project.run("--dir", "it's here/a b")
    clean(project, "it's here/a b", "--outputs")
    append(project, f"  test: {{needs: train, run: '{READ}'}}")
    follow_hint(project, project.muster("run", "it's here/a b", expect=1).stderr)
    project.muster("run", "it's here/a b")
    assert project.lines("ran") == ["ran"]


@pytest.mark.parametrize("takes", ["echo {{train.loss}}", "cat {{train.dir}}/stdout.log"])
def test_a_task_that_takes_only_what_is_left_runs(project, takes):
    cleaned_sweep(project)
    append(project, f"  test: {{needs: train, run: '{takes}'}}")
    assert "its command does not name them" in project.run().stderr


def test_a_fan_in_that_may_read_any_folder_runs_only_when_allowed(project):
    cleaned_sweep(project)
    append(project, "  all: {needs: train, over: [], run: 'ls {{muster.run_dir}}/train/*/'}")
    assert "2-3 --redo all" in project.run(expect=1).stderr
    project.run("--allow-cleaned")


@pytest.mark.parametrize(("goal", "status"), [("min", 0), ("max", 1)])
def test_a_pick_needs_only_its_winner_which_is_known_when_its_turn_comes(project, goal, status):
    cleaned_sweep(project)
    edit(project, "[1, 2, 3]", "[1, 2, 3, 2.5]")
    pick = f"pick: {{metric: loss, goal: {goal}}}"
    append(project, f"  test: {{needs: train, over: [], {pick}, run: '{READ}'}}")
    assert ("runs/c 3 --redo all" in project.run(expect=status).stderr) == (status == 1)


def test_a_task_that_is_fed_to_a_live_runner_says_so_too(project):
    sweep(project, more=f"wait: {{over: [], run: '{hold('end')}'}}")
    project.start("run", "c.yaml", "-j", 4)
    project.wait_for_counts(done=3, running=1)
    clean(project, 3, "--outputs")
    append(project, f"\n  test: {{needs: train, run: '{READ}'}}")
    assert "cannot start without" in project.run("--detach").stderr
    project.wait_for_counts(done=5, failed=1, running=1)
    edit(project, "cat {{train.dir}}/model.pt", "ls {{train.dir}}")
    project.run("--detach", "--allow-cleaned")
    project.wait_for_counts(done=6, running=1)


def test_feeding_leaves_waiting_tasks_their_allowance_and_gives_it_to_no_new_one(project):
    cleaned_sweep(project)
    append(project, f"  test: {{needs: train, run: 'ls {{{{train.dir}}}}; {hold('end')}'}}")
    runner = project.start("run", "c.yaml", "-j", 1, "--allow-cleaned")
    project.wait_for_counts(done=3, running=1, pending=2)
    assert "clean" not in project.run("--detach").stderr
    append(project, f"\n  more: {{needs: train, run: '{READ}'}}")
    assert "2 tasks of step 'more' cannot start" in project.run("--detach").stderr
    project.release("end")
    assert exit_of(runner) == 1
    assert states_of(project, "test") == ["done"] * 3
    assert states_of(project, "more") == ["done", "failed", "failed"]
