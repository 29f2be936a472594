"""`muster clean`: what it shows, what it asks, and which tasks are the best."""

import json

import pytest
from cleaning import SAVE, Dialogue, clean, files_in, room, sweep, with_model
from harness import hold
from jube_runs import define
from pipelines import edit
from submit_files import run_job, write_job

SEEDED = "{lr: [1, 2, 3], seed: [0, 1]}"


def redo_one_and_drop_one(project):
    sweep(project)
    project.run()
    project.run(1, "--redo", "all")
    edit(project, "[1, 2, 3]", "[1, 2]")
    project.run()


def test_without_a_choice_it_shows_the_room_by_kind_and_removes_nothing(project):
    redo_one_and_drop_one(project)
    before = files_in(project.path)
    shown = project.muster("clean").stdout
    assert all(option in shown for option in ("--earlier", "--outputs", "--keep-best", "--removed"))
    sizes = room(project)
    assert [sizes[kind] // 100_000 for kind in ("earlier", "outputs", "removed")] == [1, 2, 1]
    assert files_in(project.path) == before


def test_each_option_takes_only_its_own_kind(project):
    redo_one_and_drop_one(project)
    done = clean(project, "--earlier")
    assert [(f["path"], f["names"]) for f in done["folders"]] == [
        ("earlier/train/1_lr-1.1", ["model.pt"])
    ]
    assert (done["freed"] // 100_000, with_model(project)) == (1, [1, 2, 3])
    clean(project, "--removed")
    assert with_model(project) == [1, 2]
    clean(project, "--outputs", "--where", "lr > 1")
    assert with_model(project) == [1]
    assert [task["cleaned"] for task in project.tasks()] == [False, True]
    assert project.muster("status").stdout.count("cleaned") == 1


def test_the_status_of_a_large_run_counts_the_cleaned_tasks(project):
    sweep(project, "{lr: {range: [0, 40]}}")
    project.run()
    assert "and 9 smaller folders" in project.muster("clean", "2-40", "--outputs", "-y").stdout
    assert "39 tasks' outputs are gone" in project.muster("status").stdout


@pytest.mark.parametrize(
    ("options", "status"), [([], 2), (["--json"], 2), (["--dry-run"], 0), (["-n", "--yes"], 0)]
)
def test_it_only_lists_without_a_terminal_or_in_a_dry_run(project, options, status):
    sweep(project)
    project.run()
    before = files_in(project.path)
    piped = {"stdin": None, "input": "y\n"}
    result = project.muster("clean", "--outputs", *options, expect=status, **piped)
    assert "train/2_lr-2" in result.stdout
    assert files_in(project.path) == before


@pytest.mark.parametrize(("answer", "left"), [("y", []), ("", [1, 2, 3]), ("yo", [1, 2, 3])])
def test_on_a_terminal_it_asks(project, answer, left):
    sweep(project)
    project.run()
    dialogue = Dialogue(project, "--outputs")
    dialogue.answer("[y/N]", answer)
    assert (dialogue.end(), with_model(project)) == (0, left)


def test_on_a_terminal_the_user_can_pick(project):
    sweep(project)
    project.run()
    dialogue = Dialogue(project)
    dialogue.answer("What is to go?", "keep-best")
    dialogue.answer("How many", "2")
    dialogue.answer("which metric", "loss")
    dialogue.answer("[y/N]", "yes")
    assert (dialogue.end(), with_model(project)) == (0, [1, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs a choice"),
        (["--by", "loss"], "go with --keep-best"),
        (["--keep-best", "1"], "needs the metric"),
        (["--keep-best", "0", "--by", "loss"], "--keep-best"),
        (["--keep-best", "1", "--by", "los"], "did you mean 'loss'"),
        (["--keep-best", "1", "--by", "lr"], "needs the goal"),
        (["--outputs", "--steps", "trian"], "did you mean 'train'"),
    ],
)
def test_nothing_is_guessed(project, options, message):
    sweep(project)
    project.run()
    assert message in project.muster("clean", *options, "--yes", expect=2).stderr
    assert with_model(project) == [1, 2, 3]


@pytest.mark.parametrize(
    ("params", "loss", "options", "left"),
    [
        # The best single task is lr=1 seed=0, and the best mean that of lr=2.
        (SEEDED, "{{ 100 * seed if lr == 1 else lr }}", [], [3, 4]),
        (SEEDED, "{{lr}}", ["--goal", "loss=max"], [5, 6]),
        (SEEDED, "{{ min(lr, 2) if lr > 1 else 9 }}", [], [3, 4, 5, 6]),
        (SEEDED, "{{ 'nan' if lr == 1 else lr }}", [], [3, 4]),
        (SEEDED, "{{ 'none' if lr == 3 and seed else lr }}", [], [1, 2, 5, 6]),
        (SEEDED, "nan", [], [1, 2, 3, 4, 5, 6]),
        (SEEDED, "{{lr}}", ["--where", "lr > 1"], [1, 2, 3, 4]),
        ("{model: [a, b], lr: [1, 2]}", "{{lr + (model == 'b')/2}}", ["--per", "model"], [1, 3]),
    ],
    ids=["mean", "goal", "tie", "diverged", "no value", "all nan", "selection", "per"],
)
def test_all_seeds_of_the_best_settings_stay(project, params, loss, options, left):
    sweep(project, params, loss)
    project.run(expect=None)
    clean(project, "--keep-best", 1, "--by", "loss", *options)
    assert with_model(project) == left


def test_a_setting_with_a_failed_seed_is_neither_the_best_nor_beaten(project):
    sweep(project, SEEDED, then="test {{lr}}{{seed}} != 11")
    project.run(expect=1)
    clean(project, "--keep-best", 1, "--by", "loss")
    assert with_model(project) == [1, 2, 3, 4]


def test_stale_values_do_not_compete_with_current_ones(project):
    sweep(project, "{lr: [1, 2, 3, 4]}")
    project.run()
    edit(project, "true", ":")
    project.run("2-3", "--redo", "changed")
    clean(project, "--keep-best", 1, "--by", "loss")
    assert with_model(project) == [1, 2, 4]


def test_what_halving_has_cut_short_goes_once_enough_others_have_values(project):
    sweep(project, then=f"test {{{{lr}}}} = 1 || {hold('never')}")
    edit(project, "metrics:", "stop: {metric: loss, goal: min, halving: {first: 1}}\n    metrics:")
    project.run("-j", 1)
    assert project.counts() == {"done": 1, "stopped": 2}
    clean(project, "--keep-best", 2, "--by", "loss")
    assert with_model(project) == [1, 2, 3]
    clean(project, "--keep-best", 1, "--by", "loss")
    assert with_model(project) == [1]


def test_a_search_keeps_its_best_trials_by_its_own_metric(project):
    project.campaign(f"""
        samples: 4
        search: {{metric: value, goal: max}}
        params: {{x: {{uniform: [0, 1]}}, size: [1, 10], seed: [0, 1]}}
        steps:
          train:
            run: |
              {SAVE}; echo value={{{{x * size}}}}
            metrics: {{value: 'value=(\\S+)'}}
        """)
    project.run()
    clean(project, "--keep-best", 2)
    for size in (1, 10):
        rows = sorted(project.results("--where", f"size == {size}"), key=lambda row: -row["value"])
        assert [row["id"] in with_model(project) for row in rows] == [True] * 4 + [False] * 4


def test_a_step_without_the_metric_goes_only_if_it_is_named(project):
    project.campaign(f"""
        params: {{lr: [1, 2, 3]}}
        steps:
          prepare: {{over: [], run: "{SAVE}"}}
          train: {{needs: prepare, run: "{SAVE}"}}
          test:
            needs: train
            run: {SAVE}; echo accuracy={{{{lr}}}}
            metrics: {{accuracy: 'accuracy=(\\S+)'}}
        """)
    project.run()
    best = ["--keep-best", 1, "--by", "accuracy"]
    assert clean(project, *best)["room"]["without_metric"] // 100_000 == 2
    assert (with_model(project), with_model(project, "test")) == ([2, 3, 4], [7])
    clean(project, *best, "--steps", "prepare,train")
    assert (with_model(project, "prepare"), with_model(project)) == ([1], [4])


def test_what_a_pick_chose_stays_unless_its_id_is_named(project):
    more = "worst: {needs: train, over: [], pick: {metric: loss, goal: max}, run: 'true'}"
    sweep(project, more=more)
    project.run()
    clean(project, "--keep-best", 1, "--by", "loss", "--goal", "loss=min")
    assert with_model(project) == [1, 3]
    clean(project, "--outputs")
    assert with_model(project) == [3]
    clean(project, 3, "--outputs")
    assert with_model(project) == []


def test_a_submit_file_s_run_can_be_cleaned(project):
    write_job(project, 'echo weights > "$MUSTER_DIR/model.pt"; echo said', "output = out.txt")
    run_job(project)
    logs = project.muster("logs").stdout
    assert [folder["names"] for folder in clean(project, "--outputs")["folders"]] == [["model.pt"]]
    assert (project.muster("logs").stdout, project.lines("out.txt")) == (logs, ["said"])
    assert json.loads(run_job(project, "--json").stdout)["tasks"][0]["attempts"] == 1


def test_what_a_submit_file_s_job_has_yet_to_deliver_stays(project):
    write_job(project, 'cd "$MUSTER_DIR"; touch model.pt')
    run_job(project)
    project.write(f"{project.tasks()[0]['dir']}/events.log", "")  # As a job on a pool leaves it.
    assert clean(project, "--outputs")["folders"] == []


def test_a_jube_run_is_refused(project):
    define(project, "step: {name: s, do: echo weights > model.pt}")
    project.muster("run", "b.yaml")
    result = project.muster("clean", "b.yaml", "--outputs", "--yes", expect=2)
    assert "muster jube remove" in result.stderr
    assert list(project.path.glob("out/*/*/work/model.pt"))
