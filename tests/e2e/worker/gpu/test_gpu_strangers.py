"""Other people's processes count, and a desktop's display does not."""

import pytest
from fake_gpus import Card
from gpu_scene import HOLD, ONE_CARD, TWO_CARDS, Scene, leave, sweep
from mishaps import output_of


@pytest.mark.parametrize("how", ["alloc 300M", "--mps alloc 300M", "--graphics --compute alloc 4G"])
def test_a_whole_card_waits_for_whoever_computes_on_it_and_status_names_them(project, how):
    scene = Scene(project, ONE_CARD)
    stranger = scene.stranger(how)
    sweep(project, 1, "gpus: 1", "alloc 24G")
    runner = scene.start()
    whom = f"(gpu_task, pid {stranger.pid})"
    assert scene.wait_for_reason(whom) == {"pending": 1}
    assert "waiting for a free GPU: GPU 0 is used by " in project.muster("status").stdout
    assert whom in output_of(project)
    leave(stranger)
    scene.finish(runner)


def test_status_names_only_the_first_of_a_crowd(project):
    scene = Scene(project, ONE_CARD)
    for _ in range(5):
        scene.stranger("alloc 1G")
    sweep(project, 1, "gpus: 1")
    scene.start()
    scene.wait_for_reason("with 1 GiB and 2 more")
    assert project.tasks()[0]["reason"].count("gpu_task") == 3


@pytest.mark.parametrize("how", ["--graphics alloc 3G load 20", "--graphics --compute alloc 300M"])
def test_a_display_does_not_hold_up_a_whole_card(project, how):
    scene = Scene(project, ONE_CARD)
    scene.stranger(how)
    sweep(project, 1, "gpus: 1", "alloc 20G")
    scene.run()


def test_shares_that_make_one_card_fit_beside_a_display(project):
    scene = Scene(project, ONE_CARD)
    scene.stranger("--graphics alloc 3G")
    sweep(project, 3, "gpus: 1/3", f"alloc 6G {HOLD}")
    runner = scene.start()
    scene.wait_for_events("alloc", 4)
    scene.finish(runner)


@pytest.mark.parametrize("ask", ["gpu_memory: 10G", "gpus: 0.5"])
def test_sharing_tasks_use_only_the_memory_that_others_leave(project, ask):
    scene = Scene(project, ONE_CARD)
    stranger = scene.stranger("alloc 8G")
    sweep(project, 2, ask, f"alloc 10G {HOLD}")
    runner = scene.start()
    assert scene.wait_for_reason(f"pid {stranger.pid}) with 8 GiB") == {"running": 1, "pending": 1}
    leave(stranger)
    project.wait_for_counts(running=2)
    scene.finish(runner)


@pytest.mark.parametrize("ask", ["gpus: 1", "gpus: 0.25"])
@pytest.mark.parametrize("flags", [(), ("--share-gpus",)])
def test_a_card_that_nobody_uses_is_preferred(project, ask, flags):
    scene = Scene(project, TWO_CARDS)
    scene.stranger("--card 0 alloc 1G")
    sweep(project, 1, ask, "alloc 1G")
    scene.run(*flags)
    assert scene.places() == ["1"]


def test_share_gpus_starts_a_whole_card_task_beside_others(project):
    scene = Scene(project, ONE_CARD)
    scene.stranger("alloc 4G load 100")
    sweep(project, 2, "gpus: 1", "alloc 16G")
    scene.run("--share-gpus")
    assert scene.most_at_once() == 1


@pytest.mark.parametrize("ask", ["gpu_memory: 10G", "gpus: 0.5"])
def test_share_gpus_still_waits_for_memory(project, ask):
    scene = Scene(project, ONE_CARD)
    stranger = scene.stranger("alloc 20G")
    sweep(project, 1, ask, "alloc 10G")
    runner = scene.start("--share-gpus")
    assert scene.wait_for_reason(f"pid {stranger.pid}") == {"pending": 1}
    leave(stranger)
    scene.finish(runner)


def test_a_stranger_on_one_mig_slice_leaves_the_others_free(project):
    scene = Scene(project, [Card("40G", slices=["20G", "20G"])])
    scene.stranger("--card 0.0 alloc 1G")
    sweep(project, 2, "gpus: 1", "alloc 20G")
    scene.run()
    assert scene.places() == ["0.1", "0.1"]
