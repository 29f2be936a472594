"""Each checkpoint is evaluated whole and as it was written, with no setting."""

import pytest
from harness import hold, wait_until
from mishaps import bookkeeping, crash, exit_of, output_of


def start(project, train, judge, follow="files: ck-*", more=""):
    project.campaign(rf"""
        steps:
          train:
            run: |
              d={{{{dir}}}}; {train}
          val:
            follow: {{step: train, {follow}}}
            max_parallel: 1
            run: |
              {judge}
            metrics: {{err: 'err=(\S+)'}}
          {more}
    """)
    return project.start("run", "c.yaml", "-j", 3)


def scores(project):
    return [row["err"] for row in project.results("--steps", "val")]


def held(project, name):
    return sorted(
        p.name for p in bookkeeping(project).glob(f"held/**/{name}") if not p.is_symlink()
    )


READ_LATE = f"{hold('read')}; echo err=$(cat {{{{file}}}})"


@pytest.mark.parametrize(
    ("files", "save"),
    [
        ("last", "echo $n > $d/last"),
        ("last", "echo $n > $d/new; mv $d/new $d/last"),
        ("ck-*", "echo $n > $d/ck-$n; rm -f $d/ck-$((n - 1))"),
        ("ck-*", "echo $n > $d/ck-$((n % 2))"),
    ],
)
def test_every_version_is_read_as_it_was_written(project, files, save):
    train = f"for n in 1 2 3; do {save}; {hold('$n')}; done"
    runner = start(project, train, READ_LATE, f"files: {files}")
    for n in (1, 2, 3):
        wait_until(lambda n=n: len(held(project, "contents")) == n)
        project.release(n)
    project.release("read")
    assert exit_of(runner) == 0, output_of(project)
    assert scores(project) == [1, 2, 3]
    assert not (bookkeeping(project) / "held").exists()


def test_what_is_rotated_away_while_there_is_no_runner_is_not_missed(project):
    train = f"touch began; {hold('first')}; echo 1 > $d/ck-1; {hold('second')}; rm $d/ck-1"
    runner = start(project, f"{train}; echo 2 > $d/ck-2; touch over", "echo err=$(cat {{file}})")
    wait_until((project.path / "began").exists)
    crash(runner)
    project.release("first")
    wait_until(lambda: held(project, "ck-1"))
    project.release("second")
    wait_until((project.path / "over").exists)
    project.run()
    assert scores(project) == [1, 2]


def test_only_the_best_so_far_is_held_for_a_pick(project):
    train = "for n in 5 1 7; do echo $n > $d/ck-$n; " + hold("$n") + "; rm $d/ck-$n; done"
    test = "test: {needs: val, pick: {metric: err, goal: min}, run: 'cat {{val.file}} > picked'}"
    runner = start(project, train, "echo err=$(cat {{file}})", more=test)
    for done, (n, best) in enumerate([(5, "ck-5"), (1, "ck-1"), (7, "ck-1")], 1):
        project.wait_for_counts(running=1, done=done, pending=1)
        wait_until(lambda best=best: held(project, "ck-*") == [best])
        project.release(n)
    assert exit_of(runner) == 0
    assert project.lines("picked") == ["1"]
    assert not (bookkeeping(project) / "held").exists()


def test_a_finished_writers_checkpoints_are_read_in_place(project):
    runner = start(project, "echo 1 > $d/ck-1", "echo {{file}} > where")
    assert exit_of(runner) == 0
    project.run("--redo", "all", "--steps", "val")
    assert project.lines("where") == [f"{project.path}/runs/c/train/1/ck-1"]


def test_an_evaluator_can_look_and_write_beside_a_held_checkpoint(project):
    train = "mkdir $d/all; echo 3 > $d/config; echo 4 > $d/all/vocab; echo 5 > $d/all/ck-1.pt"
    judge = (
        "f={{file}}; cd ${f%/*}; echo err=$(cat ../config vocab ck-1.pt | tr -d '\\n'); "
        "echo done > ck-1.json"
    )
    runner = start(project, f"{train}; {hold('end')}", judge, "files: all/ck-*.pt")
    wait_until(lambda: project.lines("runs/c/train/1/all/ck-1.json"))
    project.release("end")
    assert exit_of(runner) == 0
    assert scores(project) == [345]


COUNT = "echo err=$(ls {{file}} | wc -l)"


def test_a_folder_is_taken_at_once_when_it_has_all_files_of_the_last(project):
    train = (
        "mkdir $d/ck-1; echo a > $d/ck-1/a; echo b > $d/ck-1/b; sleep 0.02; "
        f"mkdir $d/ck-2; echo a > $d/ck-2/a; {hold('shard')}; echo b > $d/ck-2/b; {hold('end')}"
    )
    runner = start(project, train, COUNT)
    project.wait_for_counts(running=1, done=1)
    project.release("shard")
    project.wait_for_counts(running=1, done=2)
    project.release("end")
    assert exit_of(runner) == 0
    assert scores(project) == [2, 2]


def test_a_folder_that_grows_after_a_long_pause_loses_its_first_score(project):
    train = f"mkdir $d/ck-1; echo aaa > $d/ck-1/a; {hold('shard')}; echo b > $d/ck-1/b"
    runner = start(project, train, COUNT)
    project.wait_for_counts(running=1, done=1)
    project.release("shard")
    assert exit_of(runner) == 0
    assert scores(project) == [2]
    assert "has grown since it was taken" in output_of(project)
    project.run()
    assert scores(project) == [2]


def test_no_score_is_kept_for_a_version_that_changed_while_it_was_read(project):
    train = f"echo 1 > $d/last; {hold('again')}; echo 22 > $d/last; touch read.go"
    runner = start(project, train, f"touch again.go; {READ_LATE}", "files: last, keep: false")
    assert exit_of(runner) == 1
    rows = project.results("--steps", "val")
    assert [(row["state"], row["err"]) for row in rows] == [("failed", None), ("done", 22)]


def test_a_lost_checkpoint_shows_and_the_run_is_no_success(project):
    project.campaign("""
        steps:
          train: {run: "echo 1 > {{dir}}/ck-1"}
          val: {follow: {step: train, files: ck-*}, run: "cat {{file}}"}
    """)
    project.run("--steps", "train")
    (project.path / "runs/c/train/1/ck-1").unlink()
    project.run(expect=1)
    assert "removed or rewritten before its turn" in project.muster("status").stdout
    assert "no score" in project.muster("results").stderr


def test_evaluators_share_a_file_that_they_add_to_beside_their_checkpoints(project):
    train = f"for n in 1 2 3; do echo $n > $d/ck-$n; done; {hold('end')}"
    runner = start(project, train, "cat {{file}} >> $(dirname {{file}})/all; echo err=0")
    project.wait_for_counts(running=1, done=3)
    project.release("end")
    assert exit_of(runner) == 0
    assert project.lines("runs/c/train/1/all") == ["1", "2", "3"]


def test_files_of_a_checkpoints_own_stem_are_held_with_it(project):
    train = f"echo 7 > $d/ck-1.data; echo x > $d/ck-1.index; {hold('rotate')}; rm $d/ck-1.*"
    judge = f"f={{{{file}}}}; {hold('read')}; echo err=$(cat ${{f%.index}}.data)"
    runner = start(project, f"{train}; touch read.go", judge, "files: ck-*.index")
    project.wait_for_counts(running=2)
    project.release("rotate")
    assert exit_of(runner) == 0
    assert scores(project) == [7]
    assert not list(project.path.glob("runs/c/train/1/ck-*"))


def test_a_pick_gets_the_original_once_that_is_safe(project):
    test = "test: {needs: val, pick: {metric: err, goal: min}, run: 'echo {{val.file}} > picked'}"
    runner = start(project, f"echo 1 > $d/ck-1; {hold('end')}", "echo err=1", more=test)
    project.wait_for_counts(running=1, done=1, pending=1)
    project.release("end")
    assert exit_of(runner) == 0
    assert project.lines("picked") == [f"{project.path}/runs/c/train/1/ck-1"]


@pytest.mark.parametrize("ready", ["", ", ready: DONE"])
@pytest.mark.parametrize("dies", [False, True])
def test_the_shards_of_two_versions_are_never_scored_together(project, ready, dies):
    second = "exit 1" if dies else "sleep 0.7; echo 2 > b; touch DONE"
    train = (
        "mkdir $d/last; cd $d/last; echo 11 > a; echo 1 > b; touch DONE; "
        f"{hold(project.path / 'again')}; echo 22 > a; {second}"
    )
    judge = "echo err=$(cat {{file}}/a {{file}}/b | tr -d '\\n')"
    runner = start(project, train, judge, f"files: last{ready}")
    project.wait_for_counts(running=1, done=1)
    project.release("again")
    assert exit_of(runner) == dies
    assert scores(project) == ([111] if dies else [111, 222])


def test_a_score_whose_checkpoint_is_gone_is_not_given_up_for_a_redo(project):
    assert exit_of(start(project, "echo 1 > $d/ck-1", "echo err=$(cat {{file}})")) == 0
    (project.path / "runs/c/train/1/ck-1").unlink()
    assert "cannot be redone" in project.run("--redo", "all", "--steps", "val").stderr
    assert scores(project) == [1]


def test_a_first_folder_is_left_out_if_its_writer_is_killed_between_shards(project):
    train = "mkdir $d/ck-1; echo 1 > $d/ck-1/a; kill -KILL $$; echo 2 > $d/ck-1/b"
    assert exit_of(start(project, train, "echo err=$(cat {{file}}/* | wc -l)")) == 1
    assert [task["step"] for task in project.tasks()] == ["train"]
    assert "ck-1 is left out" in output_of(project)


def test_a_picked_checkpoint_stays_while_a_link_leads_to_it(project):
    train = f"echo 1 > $d/ck-1; {hold('rotate')}; rm $d/ck-1; echo 2 > $d/ck-2"
    best = "best: {needs: val, pick: {metric: err, goal: min}, run: 'ln -s {{val.file}} {{dir}}/m'}"
    runner = start(project, train, "echo err=$(cat {{file}})", more=best)
    wait_until(lambda: held(project, "contents"))
    project.release("rotate")
    assert exit_of(runner) == 0, output_of(project)
    project.run()
    (link,) = project.path.glob("runs/c/best/*/m")
    assert link.read_text() == "1\n"
