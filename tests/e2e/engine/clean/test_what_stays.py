"""Cleaning changes no result, and takes nothing that a task needs."""

import re
import signal
import sqlite3
import tarfile

import pytest
from cleaning import SAVE, Dialogue, clean, files_in, room, sweep, with_model
from harness import hold, wait_until
from logged import curves, program
from pipelines import append, edit, wait_for_file

TEST = "test: {needs: train, run: 'cat {{train.dir}}/model.pt > /dev/null'}"

LOGGING = """
    kind = sys.argv[1]
    for name in ("model.pt", "out/checkpoint-2/weights.bin", "samples/a.png"):
        append(DIR / name, "x" * 10000)
    points = [(1, 0.5), (2, 0.25)]
    if kind in ("events", "elsewhere"):
        events = EventFile(DIR / "tb" if kind == "events" else "tb")
        for step, loss in points:
            events.add("loss", step, loss)
    elif kind == "wandb":
        run = WandbFile(DIR)
        for step, loss in points:
            run.log({"loss": loss})
    elif kind == "trainer":
        history = [{"step": step, "epoch": step, "loss": loss} for step, loss in points]
        state = {"global_step": 2, "epoch": 2, "log_history": history}
        append(DIR / "out/checkpoint-2/trainer_state.json", json.dumps(state, indent=2))
    for step, loss in points:
        if kind == "csv":
            append(DIR / "v0/metrics.csv", "step,loss\\n" * (step == 1) + f"{step},{loss}\\n")
        elif kind == "jsonl":
            append(DIR / "log.jsonl", json.dumps({"step": step, "loss": loss}) + "\\n")
        elif kind == "mlflow":
            append(DIR / f"mlruns/0/{'a' * 32}/metrics/loss", f"1700000000000 {loss} {step}\\n")
"""


def all_views(project):
    """What the commands that read a run give, but for the time at which they did."""
    commands = [
        ["results", "--format", "csv"],
        ["results", "--curves", "--format", "csv"],
        ["results", "--provenance"],
        ["compare", "runs/c", "runs/c"],
        ["logs"],
    ]
    views = {" ".join(words): project.muster(*words).stdout for words in commands}
    project.muster("archive", "-o", "a.tar")
    with tarfile.open(project.path / "a.tar") as archive:
        for member in archive:
            if member.isfile() and not member.name.endswith("state.db"):
                views[member.name] = archive.extractfile(member).read()
    times = rb"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?"
    views["c/report.html"] = re.sub(times, b"", views["c/report.html"])
    return views


def test_every_view_is_as_before_whatever_wrote_the_metrics(project):
    program(project, LOGGING)
    project.campaign("""
        params: {kind: [events, elsewhere, wandb, trainer, csv, jsonl, mlflow]}
        run: python3 train.py {{kind}}
        """)
    project.run()
    project.run("--redo", "all", "--where", "kind != 'elsewhere'")
    assert [[y for _, y in one["loss"]] for one in curves(project).values()] == [[0.5, 0.25]] * 7
    before = all_views(project)
    clean(project, "--outputs", "--earlier")
    assert not [name for name in files_in(project.path) if name.endswith((".pt", ".bin", ".png"))]
    assert not list(project.path.glob("runs/c/*/*/samples"))
    assert all_views(project) == before
    project.run()
    assert [(task["attempts"], task["stale"]) for task in project.tasks()] == [(1, False)] * 7


def test_the_files_of_metrics_stay_also_behind_a_link_and_after_an_edit(project):
    project.campaign(f"""
        run: |
          {SAVE}; cd {{{{dir}}}}; mkdir -p e9 m
          echo '{{"a": 1}}' > e9/scores.dat; ln -s e9 last; echo big > e9/model.pt
          printf 'step,r\\n1,2\\n' > m/0.dat; echo c=3 > c.dat
        metrics:
          a: {{json: a, file: last/scores.dat}}
          b: {{logged: r, file: "m/*.dat"}}
          c: {{pattern: 'c=(.)', file: c.dat}}
        """)
    project.run()
    before = curves(project)
    assert sorted(before[1]) == ["a", "b", "c"]
    edit(project, "c.dat}", "other.dat}")
    clean(project, "--outputs")
    edit(project, "other.dat}", "c.dat}")
    assert (curves(project), with_model(project, "main")) == (before, [])


@pytest.mark.parametrize("link", ["models/best.pt", "paper/models/small/best.pt", "runs/best.pt"])
def test_what_a_link_in_a_folder_beside_the_campaign_leads_to_stays(project, link):
    sweep(project)
    project.run()
    (project.path / link).parent.mkdir(parents=True, exist_ok=True)
    (project.path / link).symlink_to(next(project.path.glob("runs/c/train/2_*/model.pt")))
    clean(project, "--outputs")
    assert with_model(project) == [2]


def test_mlflow_s_database_stays_with_its_journal(project):
    sweep(project, "{lr: 1}")
    project.run()
    folder = project.path / "runs/c/train/1"
    database = sqlite3.connect(folder / "mlflow.db", isolation_level=None)
    database.executescript("""
        CREATE TABLE runs (run_uuid, start_time, lifecycle_stage);
        CREATE TABLE tags (key, value, run_uuid);
        CREATE TABLE latest_metrics (key);
        CREATE TABLE metrics (key, value, timestamp, run_uuid, step, is_nan);
        PRAGMA journal_mode = WAL;
        INSERT INTO runs VALUES ('a', 1, 'active');
        """)
    assert clean(project, "--outputs")["folders"][0]["names"] == ["model.pt"]
    database.close()


def test_inputs_stay_so_that_nothing_becomes_stale(project):
    more = "test: {needs: train, where: lr == 2, inputs: '{{train.dir}}/model.pt', run: 'true'}"
    sweep(project, more=more)
    project.run()
    clean(project, "--outputs")
    assert with_model(project) == [2]
    assert not any(task["stale"] for task in project.tasks())


def test_a_task_that_would_resume_keeps_its_folder_and_what_it_needs(project):
    failing = f"test: {{needs: train, run: '{SAVE}; test {{{{lr}}}} != 2'}}"
    sweep(project, then="test {{lr}} != 1", more=failing)
    project.run(expect=1)
    clean(project, "--outputs")
    assert (with_model(project), with_model(project, "test")) == ([1, 2], [5])


def test_a_step_that_has_only_been_written_keeps_what_it_will_need(project):
    sweep(project)
    project.run()
    append(project, "  " + TEST.replace("needs", "where: lr == 3, needs"))
    clean(project, "--outputs")
    assert with_model(project) == [3]


def test_a_campaign_with_a_mistake_is_refused_and_one_that_is_gone_keeps_earlier_steps(project):
    sweep(project, more=TEST)
    project.run("1-5")
    append(project, "\nnonsense: 1")
    assert "nonsense" in project.muster("clean", "--outputs", "--yes", expect=2).stderr
    (project.path / "c.yaml").unlink()
    clean(project, "--outputs")
    assert with_model(project) == [1, 2, 3]


@pytest.mark.parametrize("mishap", ["none", "killed runner", "edited file"])
def test_beside_running_tasks_only_what_they_do_not_need_goes(project, mishap):
    waiting = f"test: {{needs: train, where: lr == 2, run: 'touch began; {hold('end')}'}}"
    sweep(project, more=waiting)
    runner = project.start("run", "c.yaml", "-j", 4)
    project.wait_for_counts(done=3, running=1)
    if mishap == "killed runner":
        runner.send_signal(signal.SIGKILL)
        runner.wait()
    if mishap == "edited file":
        edit(project, "needs: train, ", "")
    clean(project, "--outputs", "--copies")
    assert with_model(project) == ([1, 2, 3] if mishap == "edited file" else [2])
    project.release("end")
    project.wait_for_counts(done=4)


def test_a_search_that_goes_on_keeps_what_its_next_trials_need(project):
    project.campaign(f"""
        samples: 3
        search: {{metric: loss, goal: min, parallel: 1}}
        params: {{x: {{uniform: [0, 1]}}}}
        steps:
          prepare: {{over: [], run: "{SAVE}"}}
          train: {{needs: prepare, run: "echo loss={{{{x}}}}", metrics: {{loss: 'loss=(\\S+)'}}}}
        """)
    project.run()
    edit(project, "samples: 3", "samples: 9")
    project.run("--steps", "prepare")
    clean(project, "--outputs")
    assert with_model(project, "prepare") == [1]


def test_a_launch_during_the_question_keeps_what_it_needs(project):
    sweep(project)
    project.run()
    dialogue = Dialogue(project, "--outputs")
    dialogue.wait_for("[y/N]")
    waiting = f"  test: {{needs: train, where: lr == 2, run: 'touch began; {hold('end')}'}}"
    append(project, waiting)
    project.start("run", "c.yaml", 1, 4, "--redo", "all", "-j", 2)
    project.wait_for_counts(done=3, running=1)
    dialogue.answer("[y/N]", "y")
    assert (dialogue.end(), with_model(project)) == (0, [1, 2])
    assert "some of it stays" in dialogue.shown
    assert [task["cleaned"] for task in project.tasks()] == [False, False, True, False]


def test_the_copies_of_a_killed_runner_go(project):
    project.write("work.sh", hold("end"))
    project.campaign("run: touch began; bash work.sh")
    runner = project.start("run", "c.yaml")
    wait_for_file(project, "began")
    runner.send_signal(signal.SIGKILL)
    runner.wait()
    assert "copies" not in room(project)
    project.release("end")
    wait_until(lambda: "copies" in room(project))
    assert clean(project, "--copies")["freed"] > 0
    assert files_in(project.path / "runs/c/.muster/copies") == []


def checkpoints(project, follow="", more=""):
    project.campaign(f"""
        params: {{lr: [1, 2]}}
        steps:
          train:
            run: |
              for n in 1 2; do
                mkdir {{{{dir}}}}/checkpoint-$n; cd {{{{dir}}}}/checkpoint-$n
                seq $(( {{{{lr}}}} * 10 + n )) 9999 > model.pt
                echo '{{"log_history": []}}' > trainer_state.json; touch DONE
              done
          validate:
            follow: {{step: train, files: checkpoint-*, ready: DONE, {follow}}}
            run: echo error=$(head -1 {{{{file}}}}/model.pt)
            metrics: {{error: {{pattern: 'error=(\\d+)', goal: min}}}}
          {more}
        """)


def models(project):
    return [name for name in files_in(project.path / "runs/c") if name.endswith("model.pt")]


def test_a_follower_ranks_the_trainings_and_sees_no_new_checkpoint_in_what_is_left(project):
    checkpoints(project)
    edit(project, "ready: DONE", "settle: 300ms")
    project.run()
    before = project.results()
    clean(project, "--keep-best", 1, "--by", "error")
    assert models(project) == [f"train/1_lr-1/checkpoint-{n}/model.pt" for n in (1, 2)]
    assert "warning" not in project.run().stderr
    assert project.results() == before

    append(project, "  other: {follow: {step: train, files: checkpoint-*}, run: 'true'}")
    assert "'muster run runs/c 2 --redo all'" in project.run().stderr
    assert [task["params"]["lr"] for task in project.tasks("--steps", "other")] == ["1", "1"]


@pytest.mark.parametrize("rotates", [False, True])
def test_checkpoints_that_no_runner_has_seen_are_needed(project, rotates):
    checkpoints(project)
    edit(project, "for n in", f"{hold('write')}; for n in")
    rotation = "; rm -r {{dir}}/checkpoint-1" if rotates else ""
    edit(project, "done\n", f"done; cd {project.path}; {hold('end')}{rotation}\n")
    runner = project.start("run", "c.yaml", "-j", 4)
    project.wait_for_counts(running=2)
    runner.send_signal(signal.SIGKILL)
    runner.wait()
    project.release("write")
    wait_until(lambda: len(list(project.path.glob("runs/c/.muster/held/**/DONE"))) == 4)
    project.release("end")
    project.wait_for_counts(done=2)
    before = models(project)
    assert len([name for name in before if name.startswith("train")]) == (2 if rotates else 4)
    clean(project, "--outputs", "--copies")
    assert models(project) == before
    project.run()
    assert sorted(row["error"] for row in project.results("--steps", "validate")) == [
        11,
        12,
        21,
        22,
    ]


def test_kept_copies_behind_a_link_are_left_alone(project):
    checkpoints(project, "keep: true")
    project.run()
    (project.path / "runs/c/kept").rename(project.path / "elsewhere")
    (project.path / "runs/c/kept").symlink_to(project.path / "elsewhere")
    assert clean(project, "--copies")["left_alone"] == ["kept"]
    assert len(list(project.path.glob("elsewhere/**/model.pt"))) == 4


def test_of_the_kept_copies_the_picked_one_stays(project):
    pick = "ship: {needs: validate, over: [], pick: {metric: error, goal: min}, run: 'true'}"
    checkpoints(project, "keep: true", pick)
    project.run()
    assert len(models(project)) == 8
    clean(project, "--copies")
    (kept,) = [name for name in models(project) if name.startswith("kept")]
    assert re.fullmatch(r"kept/validate/1/\d/checkpoint-1/model.pt", kept)
    assert len(models(project)) == 5
    assert "warning" not in project.run().stderr

    edit(
        project, "metrics: {error", "params: {split: {values: [a, b], was: a}}\n    metrics: {error"
    )
    assert "clean" not in project.run().stderr  # The originals are copied again.
