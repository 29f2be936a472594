"""`pick` hands a task the best of what it needs."""

from pipelines import edit, states_of, tasks_of


def contest(project, errors, goal="min", drive=""):
    """`errors` has, for each experiment and checkpoint, the words that splits 1 and 2 report."""
    for name, checkpoints in errors.items():
        for number, words in enumerate(checkpoints, 1):
            project.write(f"{name}/ckpt-{number}", f"{words}\n")
    project.campaign(
        """
        params: {name: [NAMES]}
        steps:
          train:
            run: cp {{name}}/* {{dir}}; test ! -e {{name}}.fails
          validate:
            follow: {step: train, files: ckpt-*}
            params: {split: [1, 2]}
            run: cut -d ' ' -f {{split}} {{file}} | grep -v fail
            metrics: {error: '(\\S+)'}
          drive:
            needs: validate
            pick: {metric: error, goal: GOAL}
            run: echo $(cat {{validate.file}}) >> driven
            DRIVE
        """.replace("NAMES", ", ".join(errors))
        .replace("GOAL", goal)
        .replace("DRIVE", drive)
    )


def test_the_best_checkpoint_of_each_experiment_is_picked_and_not_the_last(project):
    contest(project, {"a": ["5 5", "1 1", "3 3"], "b": ["2 2", "4 4"]})
    project.run()
    assert sorted(project.lines("driven")) == ["1 1", "2 2"]


def test_goal_max_picks_the_highest(project):
    contest(project, {"a": ["1 1", "5 5", "3 3"]}, goal="max")
    project.run()
    assert project.lines("driven") == ["5 5"]


def test_over_nothing_picks_one_of_all_experiments(project):
    contest(project, {"a": ["5 5", "3 3"], "b": ["2 2", "4 4"]}, drive="over: []")
    edit(project, "echo $(cat", "echo {{validate.name}} $(cat")
    project.run()
    assert project.lines("driven") == ["b 2 2"]


def test_the_mean_over_the_splits_decides_and_is_handed_on(project):
    contest(project, {"a": ["0 9", "2 4", "9 0"]})
    edit(project, "echo $(cat", "echo {{validate.error == 3}} $(cat")
    project.run()
    assert project.lines("driven")[0].lower() == "true 2 4"


def test_a_checkpoint_with_a_failed_or_nan_evaluation_does_not_win(project):
    contest(project, {"a": ["nan nan", "0 fail", "3 3"]})
    project.run(expect=1)
    assert project.lines("driven") == ["3 3"]


def test_the_best_of_a_failed_training_is_still_picked(project):
    contest(project, {"a": ["1 1", "2 2"]})
    project.write("a.fails", "")
    project.run(expect=1)
    assert project.lines("driven") == ["1 1"]


def test_with_nothing_to_pick_the_task_is_skipped_and_says_why(project):
    contest(project, {"a": ["fail fail"], "b": ["1 1"]})
    project.run(expect=1)
    skipped, done = tasks_of(project, "drive")
    assert (skipped["state"], done["state"]) == ("skipped", "done")
    assert "nothing to pick" in skipped["reason"]


def test_a_training_without_checkpoints_leaves_nothing_to_wait_for(project):
    contest(project, {"a": ["1 1"]})
    edit(project, "files: ckpt-*", "files: other-*")
    project.run(expect=1)
    assert states_of(project, "drive") == ["skipped"]
    assert "no checkpoint" in tasks_of(project, "drive")[0]["reason"]


def test_a_winner_that_has_since_been_overwritten_is_not_passed_off_as_the_best(project):
    contest(project, {"a": ["1 1", "2 2"]})
    project.run("--steps", "train,validate")
    project.write(tasks_of(project, "train")[0]["dir"] + "/ckpt-1", "10 10\n")
    project.run(expect=1)
    assert project.lines("driven") == []
    assert "'keep: true'" in tasks_of(project, "drive")[0]["reason"]


def test_plain_tasks_are_picked_from_and_picked_again_when_more_come(project):
    project.campaign(
        """
        params: {loss: [3, 2, bad]}
        steps:
          train:
            run: echo score={{loss}} | tee {{dir}}/model | grep -v bad
            metrics: {score: 'score=(\\S+)'}
          test:
            over: []
            needs: train
            pick: {metric: score, goal: min}
            run: cat {{train.dir}}/model >> tested
        """
    )
    project.run(expect=1)
    edit(project, "bad]", "1]")
    project.run()
    assert project.lines("tested") == ["score=2", "score=1"]
