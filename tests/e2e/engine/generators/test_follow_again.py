"""Followers across crashes, resumes, copies and edits: every checkpoint counts exactly once."""

import random
import shutil

import pytest
from harness import hold, wait_until
from mishaps import (
    crash,
    cut_power,
    exit_of,
    output_of,
    start_adopter,
    wait_for_death,
    wait_for_lines,
)
from pipelines import (
    append,
    edit,
    folder_of,
    followed,
    save,
    states_of,
    tasks_of,
    until_lines,
    wait_for_file,
)

BOTH = ["ckpt-1=1", "ckpt-2=2"]
LATER = save(3) + "; touch -d '1 minute' {{dir}}/ckpt-3"  # Clearly, however coarse the clock.
SUM = "  sum: {needs: validate, run: 'echo $(cat {{validate.file}}) >> sums'}\n"


def trained(project, **options):
    followed(project, f"echo x >> trainings; {save(1, 2)}", **options)
    append(project, SUM)
    project.run("-j", 1)


def test_resuming_a_finished_pipeline_does_nothing(project):
    trained(project)
    before = project.tasks()
    assert "warning" not in project.run().stderr
    assert project.tasks() == before
    assert project.lines("seen") == BOTH
    assert project.lines("sums") == ["1 2"]


@pytest.mark.parametrize("keep", ["false", "true"])
def test_a_copied_run_is_not_evaluated_again(project, keep):
    trained(project, follow=f"files: ckpt-*, keep: {keep}")
    shutil.copytree(project.path / "runs/c", project.path / "copy", copy_function=shutil.copy)
    assert "stale" not in project.run("--dir", "copy").stderr
    assert project.lines("seen") == BOTH
    assert project.counts("copy") == {"done": 4}


def test_redoing_a_training_replaces_its_evaluations(project):
    trained(project)
    edit(project, save(1, 2), save(1, 3))
    project.run("--redo", "changed", "-j", 1)
    assert "warning" not in project.run().stderr
    assert project.lines("seen") == [*BOTH, "ckpt-1=1", "ckpt-3=3"]
    assert project.lines("sums") == ["1 2", "1 3"]
    files = [task["params"]["file"] for task in tasks_of(project, "validate")]
    assert files == ["ckpt-1", "ckpt-3"]


def test_redoing_a_follower_leaves_the_training_alone(project):
    trained(project)
    project.run("--redo", "all", "--steps", "validate")
    assert project.lines("seen") == BOTH * 2
    assert project.lines("trainings") == ["x"]


def test_steps_trains_now_and_evaluates_later(project):
    followed(project, save(1, 2))
    project.run("--steps", "train")
    assert project.lines("seen") == []
    project.run("--steps", "validate")
    assert project.lines("seen") == BOTH


def test_a_follower_added_later_evaluates_what_was_trained(project):
    trained(project)
    append(project, "  new: {follow: {step: train, files: ckpt-*}, run: 'cat {{file}} >> new'}\n")
    assert [task["step"] for task in project.planned("--steps", "new")] == ["new", "new"]
    project.run("--steps", "new", "-j", 1)
    assert project.lines("new") == ["1", "2"]
    assert project.lines("seen") == BOTH
    assert project.lines("trainings") == ["x"]


def test_a_split_added_later_runs_only_its_own_tasks(project):
    trained(project, validate="echo {{split}} $(cat {{file}}) >> seen", more="params: {split: [a]}")
    edit(project, "[a]", "[a, b]")
    project.run("--steps", "validate")
    assert project.lines("seen") == ["a 1", "a 2", "b 1", "b 2"]
    project.run()
    assert project.lines("sums") == ["1 2", "1 1 2 2"]


def test_a_file_added_between_launches_is_evaluated_and_summed_up(project):
    trained(project)
    (folder_of(project, "train") / "ckpt-3").write_text("3\n")
    project.run()
    assert project.lines("seen") == [*BOTH, "ckpt-3=3"]
    assert project.lines("sums") == ["1 2", "1 2 3"]


def test_evaluations_outlive_checkpoints_that_were_deleted_to_make_room(project):
    trained(project)
    (folder_of(project, "train") / "ckpt-1").unlink()
    project.run()
    assert project.counts() == {"done": 4}
    assert project.lines("sums") == ["1 2"]


def test_a_failed_training_goes_on_without_repeating_evaluations(project):
    followed(project, f"if [ {{{{attempt}}}} = 1 ]; then {save(1)}; exit 1; fi; {save(2)}")
    append(project, SUM)
    project.run(expect=1)
    project.run()
    assert project.lines("seen") == BOTH
    assert project.lines("sums")[-1] == "1 2"


def test_a_failed_evaluation_is_tried_again_alone(project):
    followed(project, save(1, 2), validate="cat {{file}} >> seen; grep 2 {{file}} || test -e ok")
    project.run("-j", 1, expect=1)
    project.write("ok", "")
    project.run()
    assert project.lines("seen") == ["1", "2", "1"]


def test_checkpoints_written_with_no_runner_alive_are_not_missed(project):
    followed(project, f"echo $$ > pid; {save(1)}; {hold('on')}; {save(2, 3)}")
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "seen", 1)
    crash(runner)
    project.release("on")
    wait_for_death(int(project.lines("pid")[0]))
    project.run()
    assert project.lines("seen") == [*BOTH, "ckpt-3=3"]


def test_a_new_runner_does_not_take_a_file_that_is_still_open(project):
    followed(
        project,
        f"exec 3> {{{{dir}}}}/ckpt-1; printf half >&3; touch began; {hold('on')}; {save(2)}; "
        f"{until_lines('seen', 1)}; echo +half >&3",
    )
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_file(project, "began")
    crash(runner)
    runner = start_adopter(project, "-j", 2)
    project.release("on")
    assert exit_of(runner) == 0
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-1=half+half"]


def start_with_first_checkpoint_open(project, then):
    """Gives a runner that has seen the first half of ckpt-1, and has had ckpt-2 evaluated."""
    followed(
        project,
        f"if [ {{{{attempt}}}} = 2 ]; then {hold('again')}; {save(1)}; exit; fi; echo $$ > pid; "
        f"exec 3> {{{{dir}}}}/ckpt-1; printf half >&3; {save(2)}; {hold('on')}; {then}",
    )
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(running=1, done=1)
    return runner


def test_a_file_that_was_open_in_a_power_cut_is_not_evaluated(project):
    start_with_first_checkpoint_open(project, "true")
    cut_power(project)
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_until(lambda: "ckpt-1 is left out" in output_of(project), "the warning")
    project.release("again")
    assert exit_of(runner) == 0
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-1=1"]


@pytest.mark.parametrize(
    ("then", "more"),
    [
        ("kill -9 $$", []),
        ("echo +half >&3", ["ckpt-1=half+half"]),
        (f"echo +half >&3; exec 3>&-; {LATER}; exit 1", ["ckpt-1=half+half", "ckpt-3=3"]),
    ],
    ids=["killed", "succeeded", "went on"],
)
def test_a_file_left_open_at_a_crash_counts_only_if_its_writer_got_past_it(project, then, more):
    crash(start_with_first_checkpoint_open(project, then))
    project.release("on")
    wait_until(lambda: states_of(project, "train") != ["running"], "the end of training")
    project.run("--steps", "validate")
    assert project.lines("seen") == ["ckpt-2=2", *more]


@pytest.mark.parametrize("seed", range(3))
def test_every_checkpoint_is_evaluated_once_however_the_runner_is_killed(project, seed):
    project.campaign(
        """
        params: {n: [a, b]}
        steps:
          train:
            run: |
              for i in $(seq 12); do
                echo $i > {{dir}}/ckpt-$i
                echo "wrote" >> events
                sleep 0.05
              done
              HOLD
          validate:
            follow: {step: train, files: ckpt-*, keep: KEEP}
            run: echo {{n}} $(cat {{file}}) >> seen; echo judged >> events
        """.replace("HOLD", hold("end")).replace("KEEP", "true" if seed == 0 else "false")
    )
    for events in sorted(random.Random(seed).sample(range(1, 48), 8)):
        runner = project.start("run", "c.yaml", "-j", 4)
        wait_for_lines(project, "events", events)
        crash(runner)
    project.release("end")
    project.run("-j", 4)
    assert sorted(project.lines("seen")) == sorted(f"{n} {i}" for n in "ab" for i in range(1, 13))
    assert states_of(project, "validate") == ["done"] * 24


def test_a_chained_follower_is_not_redone_when_its_training_goes_on(project):
    followed(project, f"if [ {{{{attempt}}}} = 1 ]; then {save(1)}; exit 1; fi; {save(2)}")
    follow = "follow: {step: train, files: ckpt-*}"
    append(project, f"  score: {{{follow}, needs: validate, run: 'cat {{{{file}}}} >> scored'}}\n")
    project.run(expect=1)
    project.run()
    assert project.lines("scored") == ["1", "2"]


def test_redoing_everything_reaches_the_follower_of_a_follower(project):
    trained(project, validate="cp {{file}} {{dir}}/out")
    append(project, "  last: {follow: {step: validate, files: out}, run: 'cat {{file}} >> last'}\n")
    project.run()
    project.run("--redo", "all")
    assert "warning" not in project.run().stderr
    assert sorted(project.lines("last")) == ["1", "1", "2", "2"]
    assert project.counts() == {"done": 6}


def test_redoing_a_training_alone_leaves_its_evaluations_for_the_next_launch(project):
    trained(project)
    project.run("--redo", "all", "--steps", "train")
    assert project.counts() == {"done": 1, "pending": 3}
    project.run()
    assert project.lines("seen") == BOTH * 2
    assert project.lines("sums") == ["1 2"] * 2


def test_a_checkpoint_saved_on_the_way_out_is_evaluated_by_the_next_launch(project):
    followed(
        project, f"leave() {{ {save(1)}; exit 0; }}; trap leave TERM; touch began; {hold('never')}"
    )
    runner = project.start("run", "c.yaml")
    wait_for_file(project, "began")
    project.muster("cancel")
    exit_of(runner)
    project.run("--steps", "validate")
    assert project.lines("seen") == ["ckpt-1=1"]
