"""`gpu_memory: auto` learns from a task that runs alone, and packs the rest."""

import pytest
from fake_gpus import Card
from gpu_scene import HOLD, ONE_CARD, SEEN, Scene, sweep
from mishaps import output_of

LEARNING = "to itself until its needs are known"
PACKING = "and spare time on a GPU"


def learn_and_pack(scene, tasks, steps):
    """The first task ends after `steps`, and the others stay. Gives the runner."""
    wait = "wait-for {{ 'all' if n else 'first' }}.go"
    sweep(scene.project, tasks, "gpu_memory: auto", f"{steps} {SEEN} {wait}")
    runner = scene.start()
    assert scene.wait_for_reason(LEARNING) == {"running": 1, "pending": tasks - 1}
    scene.project.release("first")
    return runner


@pytest.mark.parametrize("quirks", [[], ["host-pids"], ["no-utilisation", "no-processes"]])
def test_the_first_runs_alone_and_the_rest_are_packed_with_a_margin(project, quirks):
    scene = Scene(project, [Card(quirks=quirks)])
    runner = learn_and_pack(scene, 6, "load 5 alloc 6G")
    # Without a margin four would fit exactly.
    assert scene.wait_for_reason(f"6 GiB {PACKING}") == {"done": 1, "running": 3, "pending": 2}
    scene.finish(runner)
    assert "need 6 GiB of GPU memory" in output_of(project)
    assert ("of a card's time" in output_of(project)) == ("no-utilisation" not in quirks)


def test_what_is_learned_is_the_peak_however_late_and_brief(project):
    scene = Scene(project, ONE_CARD)
    runner = learn_and_pack(scene, 4, f"alloc 1G {SEEN} alloc 9G {SEEN} free 9G")
    assert scene.wait_for_reason(f"10 GiB {PACKING}") == {"done": 1, "running": 2, "pending": 1}
    scene.finish(runner)


def test_no_task_is_added_to_a_saturated_card(project):
    scene = Scene(project, ONE_CARD)
    runner = learn_and_pack(scene, 5, f"load 70 alloc 1G {SEEN}")
    assert scene.wait_for_reason(PACKING) == {"done": 1, "running": 2, "pending": 2}
    scene.finish(runner)


def test_a_task_that_needs_all_of_a_card_still_runs(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 3, "gpu_memory: auto", f"alloc 24G {SEEN}")
    scene.run()
    assert scene.most_at_once() == 1


@pytest.mark.parametrize("earlier", ["gpu_memory: auto", "gpus: 1"])
def test_the_next_run_packs_from_its_start(project, earlier):
    scene = Scene(project, ONE_CARD)
    steps = f"alloc 6G {SEEN} {HOLD}"
    sweep(project, 1, earlier, steps)
    scene.finish(scene.start())
    (project.path / "all.go").unlink()

    sweep(project, 4, "gpu_memory: auto", steps)
    runner = scene.start("--dir", "runs/next")
    assert scene.wait_for_reason("GPU", "runs/next") == {"running": 3, "pending": 1}
    scene.finish(runner)


def test_one_greedy_task_does_not_raise_the_figure_for_the_others(project):
    scene = Scene(project, ONE_CARD)
    size, wait = "{{ 15 if n == 8 else 4 }}G", "{{ 'all.go' if n > 8 else 'c.yaml' }}"
    sweep(project, 16, "gpu_memory: auto", f"alloc {size} {SEEN} wait-for {wait}")
    assert scene.run("--where", "n < 8").returncode == 0
    assert "need 15 GiB" in scene.run("--where", "n == 8").stderr
    runner = scene.start()
    assert scene.wait_for_reason(f"4 GiB {PACKING}") == {"done": 9, "running": 6, "pending": 1}
    scene.finish(runner)


def test_a_parameter_counts_by_what_it_does_and_not_by_its_name(project):
    scene = Scene(project, ONE_CARD)
    project.campaign(
        f"""
        params: {{knob: [2, 4, 8], batch_size: [2, 64]}}
        gpu_memory: auto
        run: >
          gpu_task alloc {{{{knob}}}}G {SEEN}
          wait-for {{{{ 'c.yaml' if knob < 8 else 'all.go' }}}}
        """
    )
    runner = scene.start()
    project.wait_for_counts(done=4, running=2)
    scene.finish(runner)


@pytest.mark.parametrize(("setting", "kinds"), [("", 1), ("gpu_memory_by: [lr]", 2)])
def test_tasks_that_differ_in_gpu_memory_by_learn_nothing_from_each_other(project, setting, kinds):
    scene = Scene(project, ONE_CARD)
    project.campaign(
        f"""
        params: {{lr: [1, 2], seed: [1, 2]}}
        gpu_memory: auto
        run: gpu_task alloc 2G {SEEN}
        {setting}
        """
    )
    assert scene.run().stderr.count("need 2 GiB of GPU memory") == kinds


def test_nothing_is_learned_from_a_task_that_fails(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 3, "gpu_memory: auto", f"alloc 1G {SEEN} exit 1")
    assert "of GPU memory" not in scene.run(expect=1).stderr
    assert scene.most_at_once() == 1


def test_tasks_that_are_never_seen_on_a_card_stay_alone_with_one_warning(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 3, "gpu_memory: auto", SEEN)
    assert scene.run().stderr.count("go on running one to a card") == 1
    assert scene.most_at_once() == 1
