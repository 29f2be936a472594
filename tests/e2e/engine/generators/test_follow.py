"""A follower gets a task for each checkpoint, once it is whole and while training goes on."""

import pytest
from harness import hold, wait_until
from mishaps import exit_of, kill, output_of, wait_for_lines
from pipelines import NOTE_FILE, folder_of, followed, save, states_of, tasks_of, until_lines


def test_a_step_that_needs_another_started_runs_beside_it(project):
    project.campaign(
        f"""
        steps:
          train: {{run: '{hold("board")}'}}
          board: {{needs: {{train: started}}, run: touch board.go}}
        """
    )
    project.run("-j", 2)
    assert project.counts() == {"done": 2}


def test_each_checkpoint_is_evaluated_while_training_goes_on(project):
    followed(project, f"{save(1)}; {until_lines('seen', 1)}; {save(2)}; {until_lines('seen', 2)}")
    project.run("-j", 2)
    assert project.lines("seen") == ["ckpt-1=1", "ckpt-2=2"]
    assert [task["params"] for task in tasks_of(project, "validate")] == [
        {"file": "ckpt-1"},
        {"file": "ckpt-2"},
    ]


def test_a_follower_has_its_trainings_parameters_and_its_own(project):
    project.campaign(
        f"""
        params: {{lr: [1e-1, 1e-2]}}
        steps:
          train: {{run: '{save(1)}; echo {{{{lr}}}} > {{{{dir}}}}/lr'}}
          validate:
            follow: {{step: train, files: ckpt-*}}
            params: {{split: [a, b]}}
            run: test {{{{file}}}} = {{{{train.dir}}}}/ckpt-1;
              echo {{{{lr}}}} $(cat {{{{train.dir}}}}/lr) {{{{split}}}} >> seen
        """
    )
    project.run("-j", 1)
    assert sorted(project.lines("seen")) == [
        f"{lr} {lr} {split}" for lr in ("1e-1", "1e-2") for split in "ab"
    ]


def test_files_already_there_are_taken_in_natural_order(project):
    for n in (10, 9, 100):
        project.write(f"old/ckpt-{n}", f"{n}\n")
    followed(project, "true", f"files: '{project.path}/old/ckpt-*'")
    project.run()
    assert project.lines("seen") == ["ckpt-9=9", "ckpt-10=10", "ckpt-100=100"]


def test_a_templated_glob_gives_each_training_its_own_files(project):
    project.campaign(
        """
        params: {n: [1, 2]}
        steps:
          train:
            run: mkdir -p out/{{n}}/deep; echo {{n}} > out/{{n}}/deep/ckpt
          validate:
            follow: {step: train, files: "HOME/out/{{n}}/*/ckpt"}
            run: echo {{n}} $(cat {{file}}) >> seen
        """.replace("HOME", str(project.path))
    )
    project.run("-j", 3)
    assert sorted(project.lines("seen")) == ["1 1", "2 2"]


def test_a_checkpoint_in_a_folder_made_later_is_found_while_training_runs(project):
    train = "mkdir -p {{dir}}/a/b; echo 1 > {{dir}}/a/b/ckpt; " + until_lines("seen", 1)
    followed(project, train, "files: '{{train.dir}}/**/ckpt'")
    project.run("-j", 2)
    assert tasks_of(project, "validate")[0]["params"] == {"file": "a/b/ckpt"}


def test_a_folder_is_one_checkpoint_even_if_its_follower_writes_there(project):
    followed(
        project,
        "mkdir {{dir}}/step-1; echo weights > {{dir}}/step-1/w; echo o > {{dir}}/step-1/o; "
        + until_lines("seen", 1),
        "files: step-*, settle: 1s",
        "echo 1 > {{file}}/score; echo $(ls {{file}}) >> seen",
    )
    project.run("-j", 2)
    project.run()
    assert project.lines("seen") == ["o score w"]


@pytest.mark.parametrize(
    ("ready", "suffix"), [(".ok", ".ok"), ("'{{file}}.done'", ".done")], ids=["suffix", "template"]
)
def test_a_checkpoint_waits_for_its_marker(project, ready, suffix):
    train = (
        f"{save(1, 2, 3)}; touch {{{{dir}}}}/ckpt-2{suffix}; {until_lines('seen', 1)}; "
        f"touch {{{{dir}}}}/ckpt-1{suffix}; {until_lines('seen', 2)}"
    )
    followed(project, train, f"files: 'ckpt-?', ready: {ready}")
    project.run("-j", 2)
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-1=1"]


def test_a_marker_that_the_glob_matches_is_no_checkpoint(project):
    followed(project, f"{save(1)}; touch {{{{dir}}}}/ckpt-1.ok", "files: ckpt-*, ready: .ok")
    project.run()
    assert project.lines("seen") == ["ckpt-1=1"]


def test_a_folder_waits_for_the_marker_inside_it(project):
    train = "cd {{dir}}; mkdir s1 s2; echo 1 > s1/w; echo 2 > s2/w; touch s2/DONE"
    followed(project, train, "files: s?, ready: DONE", "cat {{file}}/w >> seen")
    project.run()
    assert project.lines("seen") == ["2"]


def test_a_draft_is_taken_only_once_it_is_renamed(project):
    train = (
        f"echo 1 > {{{{dir}}}}/ckpt-1.tmp; {save(2)}; {until_lines('seen', 1)}; "
        "mv {{dir}}/ckpt-1.tmp {{dir}}/ckpt-1"
    )
    followed(project, train)
    project.run("-j", 2)
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-1=1"]


# The second checkpoint is evaluated only after the runner has had a good look at the first.
PAUSE_IN_FIRST = f"exec 3> {{{{dir}}}}/ckpt-1; printf half >&3; {save(2)}; {until_lines('seen', 1)}"


def test_a_file_is_not_taken_while_its_writer_pauses_with_it_open(project):
    followed(project, f"{PAUSE_IN_FIRST}; echo +half >&3; exec 3>&-; {until_lines('seen', 2)}")
    project.run("-j", 2)
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-1=half+half"]


def test_what_a_killed_writer_had_open_is_never_evaluated(project):
    followed(project, f"{PAUSE_IN_FIRST}; echo $$ > pid; {hold('never')}")
    runner = project.start("run", "c.yaml", "-j", 2)
    kill(int(wait_for_lines(project, "pid", 1)[0]))
    assert exit_of(runner) == 1
    assert "ckpt-1 is left out" in output_of(project)
    project.run("--steps", "validate")
    assert project.lines("seen") == ["ckpt-2=2"]


@pytest.mark.parametrize("follow", ["files: ckpt-*", "files: ckpt-*, keep: false"])
def test_a_torn_checkpoint_is_not_taken_while_the_dead_writers_helpers_live_on(project, follow):
    # The helper's checkpoint comes later, and is never evaluated before one that is about to be.
    # It is moved into place: one that is seen open after the death could be the dead writer's.
    whole = "echo 3 > draft; mv draft {{dir}}/ckpt-3"
    helper = f"({hold('died')}; {whole}; {until_lines('seen', 2)}) &"
    followed(project, f"{helper} {PAUSE_IN_FIRST}; echo $$ > pid; exec sleep 1000", follow)
    runner = project.start("run", "c.yaml", "-j", 2, "--grace", "100s")
    kill(int(wait_for_lines(project, "pid", 1)[0]))
    project.release("died")
    assert exit_of(runner) == 1
    assert "ckpt-1 is left out" in output_of(project)
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-3=3"]
    assert not (project.path / "runs/c/.muster/held").exists()


def test_a_killed_writers_first_folder_does_not_settle_while_its_helper_lives_on(project):
    train = "sleep 1000 & mkdir {{dir}}/last; echo 1 > {{dir}}/last/shard-1; kill -9 $$"
    followed(project, train, "files: last", "ls {{file}} >> seen")
    result = project.run("-j", 2, "--grace", "2s", expect=1)
    assert "last is left out" in result.stderr
    assert project.lines("seen") == []


def test_a_torn_checkpoint_is_evaluated_once_a_retry_has_written_it_whole(project):
    followed(
        project, f"if [ {{{{attempt}}}} = 1 ]; then {PAUSE_IN_FIRST}; kill -9 $$; fi; {save(1)}"
    )
    project.run("-j", 2, expect=1)
    project.run("-j", 2)
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-1=1"]


def test_what_a_failed_training_wrote_is_evaluated_and_the_run_ends(project):
    followed(project, f"{save(1, 2)}; exit 3")
    project.run("-j", 1, expect=1)
    assert project.lines("seen") == ["ckpt-1=1", "ckpt-2=2"]
    assert project.counts() == {"failed": 1, "done": 2}


def test_a_rewritten_file_is_a_new_checkpoint(project):
    writes = (f"echo {n} > {{{{dir}}}}/last; {until_lines('seen', n)}" for n in (1, 2, 3))
    followed(project, "; ".join(writes), "files: last")
    project.run("-j", 2)
    assert project.lines("seen") == ["last=1", "last=2", "last=3"]
    versions = [task["params"].get("file.version") for task in tasks_of(project, "validate")]
    assert versions == [None, "2", "3"]


def start_with_no_room_for_followers(project, follow, train):
    """Gives the runner once the checkpoint that `train` writes first has its waiting task."""
    followed(project, train, follow)
    runner = project.start("run", "c.yaml", "-j", 1)
    project.wait_for_counts(running=1, pending=1)
    return runner


def test_keep_holds_checkpoints_that_the_trainer_overwrites_or_removes(project):
    train = (
        f"echo 1 > {{{{dir}}}}/last; {hold('overwrite')}; "
        f"echo 2 > {{{{dir}}}}/last; {hold('remove')}; rm {{{{dir}}}}/last"
    )
    runner = start_with_no_room_for_followers(project, "files: last, keep: true", train)
    # No link outlives a write in place, so the trainer waits for the copy.
    wait_until(lambda: list(project.path.glob("runs/c/kept/validate/1/*/last")), "the copy")
    project.release("overwrite")
    project.wait_for_counts(running=1, pending=2)
    project.release("remove")
    assert exit_of(runner) == 0
    assert project.lines("seen") == ["last=1", "last=2"]


def test_with_keep_false_a_removed_checkpoint_is_left_out_with_a_hint(project):
    train = f"{save(1)}; {hold('rotate')}; rm {{{{dir}}}}/ckpt-1; {save(2)}"
    runner = start_with_no_room_for_followers(project, "files: ckpt-*, keep: false", train)
    project.release("rotate")
    assert exit_of(runner) == 0
    assert project.lines("seen") == ["ckpt-2=2"]
    assert "'keep: true'" in output_of(project)


def test_only_latest_passes_over_checkpoints_that_are_outdated_before_their_turn(project):
    followed(project, save(8, 9, 10), "files: ckpt-*, only: latest")
    project.run("-j", 1)
    project.run()
    assert project.lines("seen") == ["ckpt-10=10"]
    assert states_of(project, "validate") == ["done"]
    assert states_of(project, "validate", "--all") == ["stopped", "stopped", "done"]


def test_a_waiting_follower_holds_no_gpu(project):
    project.campaign(
        f"""
        steps:
          train: {{run: '{hold("other")}; {save(1)}'}}
          validate:
            follow: {{step: train, files: ckpt-*}}
            gpus: 1
            priority: 1
            run: echo $CUDA_VISIBLE_DEVICES >> seen
          other: {{needs: {{train: started}}, gpus: 1, run: touch other.go}}
        """
    )
    project.run("-j", 3, "--devices", "0")
    assert project.lines("seen") == ["0"]


def test_a_glob_that_matches_nothing_is_pointed_out(project):
    followed(project, save(1), "files: '*.pt'")
    assert "nothing that matches '*.pt'" in project.run().stderr


def test_a_followers_where_chooses_among_the_checkpoints(project):
    followed(project, save(1, 2, 12), more="where: file.endswith('2')")
    project.run("-j", 1)
    assert project.lines("seen") == ["ckpt-2=2", "ckpt-12=12"]


def test_a_follower_can_be_followed_and_then_summed_up(project):
    project.campaign(
        f"""
        steps:
          train: {{run: '{save(1, 2)}; {until_lines("seen", 2)}'}}
          export:
            follow: {{step: train, files: ckpt-*}}
            run: cp {{{{file}}}} {{{{dir}}}}/model
          measure:
            follow: {{step: export, files: model}}
            run: {NOTE_FILE}
          sum:
            needs: measure
            run: cat {{{{measure.file}}}} > sum
        """
    )
    project.run("-j", 3)
    project.run()
    assert sorted(project.lines("seen")) == ["model=1", "model=2"]
    assert sorted(project.lines("sum")) == ["1", "2"]
    assert [task["attempts"] for task in project.tasks()] == [1] * 6


def test_two_followers_of_one_training_can_be_chained_by_checkpoint(project):
    project.campaign(
        f"""
        steps:
          train: {{run: '{save(1, 2)}; {until_lines("seen", 2)}'}}
          predict:
            follow: {{step: train, files: ckpt-*}}
            run: cp {{{{file}}}} {{{{dir}}}}/out
          score:
            follow: {{step: train, files: ckpt-*}}
            needs: predict
            run: echo $(cat {{{{file}}}} {{{{predict.dir}}}}/out) >> seen
        """
    )
    project.run("-j", 4)
    assert sorted(project.lines("seen")) == ["1 1", "2 2"]


def test_a_checkpoint_that_someone_else_puts_there_is_taken_too(project):
    followed(project, f"touch began; {until_lines('seen', 1)}")
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_until((project.path / "began").exists)
    project.write("a b", "1\n").rename(folder_of(project, "train") / "ckpt-it's $1")
    assert exit_of(runner) == 0
    assert project.lines("seen") == ["ckpt-it's $1=1"]


def test_a_whole_pipeline_passes_a_dry_run_that_writes_nothing(project):
    project.campaign(
        r"""
        name: cifar
        params:
          model: [resnet18, vit_small]
          lr: [1e-1, 1e-2]
          seed: {range: [0, 3]}
          batch: "{{ 256 if model == 'resnet18' else 64 }}"
        where: not (model == 'vit_small' and lr > 0.05)

        steps:
          prepare:
            over: []
            run: python download.py {{dir}}
          train:
            needs: prepare
            run: python train.py --data {{prepare.dir}} --model {{model}} --lr {{lr}}
              --seed {{seed}} --out {{dir}}
            gpus: 1/2
            cpus: 4
            time: 2h
            retries: 1
            metrics: {loss: 'loss=(\S+)'}
            stop: {metric: validate.error, goal: min, patience: 3}
          validate:
            follow: {step: train, files: "ckpt-*.pt"}
            params: {split: [town1, town2]}
            run: python eval.py {{file}} --split {{split}}
            gpu_memory: 4G
            metrics: {error: 'error: (\S+)'}
          drive:
            needs: validate
            pick: {metric: error, goal: min}
            run: python drive.py {{validate.file}}
            gpus: 1
        """
    )
    steps = [task["step"] for task in project.planned()]
    assert steps == ["prepare", *["train"] * 9, *["drive"] * 9]
    assert not (project.path / "runs").exists()
