"""A run goes on safely, and says so, where the driver tells little or nothing."""

import ctypes

import pytest
from fake_gpus import Card
from gpu_scene import HOLD, ONE_CARD, SEEN, TWO_CARDS, Scene, leave, sweep
from mishaps import output_of

WSL = ["no-utilisation", "no-processes"]
CONTAINERS = [["host-pids"], ["empty-processes"]]
UNTRACEABLE = "GPU memory cannot be traced to tasks here"


@pytest.mark.parametrize(
    ("card", "driver"),
    [
        (Card("25G", reserve="1G"), "old"),
        (Card("48G", slices=["24G"]), "current"),
        *((Card(quirks=q), "current") for q in (WSL, *CONTAINERS, ["no-process-memory"])),
    ],
)
def test_a_runs_own_memory_is_not_counted_twice(project, card, driver):
    scene = Scene(project, [card], driver=driver)
    project.campaign(
        f"""
        steps:
          first:
            gpu_memory: 11G
            run: gpu_task alloc 11G {SEEN} touch allocated {HOLD}
          gate:
            run: until [ -e allocated ]; do sleep 0.02; done
          later:
            needs: gate
            params: {{n: [1, 2]}}
            gpu_memory: 11G
            run: gpu_task alloc 11G {HOLD}
        """
    )
    runner = scene.start()
    assert scene.wait_for_reason("11 GiB") == {"running": 2, "done": 1, "pending": 1}
    scene.finish(runner)


@pytest.mark.parametrize("quirks", [WSL, *CONTAINERS, ["no-process-memory"], ["no-memory"]])
def test_a_busy_card_is_not_taken_for_a_free_one(project, quirks):
    scene = Scene(project, [Card(quirks=quirks)])
    stranger = scene.stranger("alloc 16G")
    sweep(project, 1, "gpus: 1", "alloc 24G")
    runner = scene.start()
    assert scene.wait_for_reason("GPU 0 is used by") == {"pending": 1}
    leave(stranger)
    scene.finish(runner)


def test_memory_that_nobody_is_seen_to_hold_is_waited_for(project):
    scene = Scene(project, [Card(quirks=WSL)])
    stranger = scene.stranger("alloc 10G")
    sweep(project, 1, "gpu_memory: 20G", "alloc 20G")
    runner = scene.start()
    assert scene.wait_for_reason("programs that the driver does not name") == {"pending": 1}
    leave(stranger)
    scene.finish(runner)
    assert "does not report utilisation or processes" in output_of(project)


@pytest.mark.parametrize("quirks", CONTAINERS)
def test_a_run_says_once_that_it_cannot_trace_memory_to_its_tasks(project, quirks):
    scene = Scene(project, [Card(quirks=quirks)] * 2)
    sweep(project, 3, "gpus: 1", "alloc 2G seen 4")
    assert scene.run().stderr.count(UNTRACEABLE) == 1


def test_a_healthy_driver_gets_no_note(project):
    scene = Scene(project, TWO_CARDS)
    scene.stranger("--card 0 alloc 2G")
    sweep(project, 4, "gpus: 0.5", f"{SEEN} alloc 2G {SEEN}")
    assert "note:" not in scene.run().stderr


def test_a_card_of_unknown_size_is_not_packed_by_memory(project):
    scene = Scene(project, [Card(quirks=["no-memory"])])
    sweep(project, 2, "gpu_memory: 14G", f"alloc 14G {HOLD}")
    runner = scene.start()
    assert scene.wait_for_reason("14 GiB") == {"running": 1, "pending": 1}
    scene.finish(runner)
    assert "does not report memory" in output_of(project)


def test_a_card_without_memory_of_its_own_offers_the_machines(project):
    scene = Scene(project, [Card(quirks=["shared-memory"])])
    sweep(project, 2, "gpu_memory: 8M", f"alloc 8M {HOLD}")
    runner = scene.start()
    scene.wait_for_events("alloc", 2)
    scene.finish(runner)
    sweep(project, 1, "gpu_memory: 900T")
    assert "no card has more than" in scene.run("--new", expect=2).stderr


def test_a_card_that_stops_answering_gets_no_task_until_it_is_back(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 2, "gpus: 1")
    runner = scene.start()
    scene.wait_for_events("start", 1)
    scene.gpus.describe([Card(quirks=["lost"])])
    project.release("all")
    project.wait_for_counts(done=1, pending=1)
    assert scene.wait_for_reason("GPU 0 does not answer") == {"done": 1, "pending": 1}
    scene.gpus.describe(ONE_CARD)
    scene.finish(runner)


def has_real_driver():
    try:
        return bool(ctypes.CDLL("libnvidia-ml.so.1"))
    except OSError:
        return False


@pytest.mark.skipif(has_real_driver(), reason="this machine has NVIDIA's library")
def test_without_nvidias_library_a_gpu_task_runs_only_on_named_devices(project):
    project.campaign("gpus: 1\nrun: echo $CUDA_VISIBLE_DEVICES > given\n")
    message = project.run(expect=2).stderr
    assert "NVIDIA's driver cannot be loaded" in message
    assert "--devices" in message
    project.run("--devices", "3")
    assert project.lines("given") == ["3"]


def test_without_a_driver_devices_still_schedules_by_share(project):
    scene = Scene(project, [Card()] * 3, init_error=9)
    sweep(project, 5, "gpus: 0.5", f"alloc 12G {HOLD}")
    runner = scene.start("--devices", "0,2")
    assert scene.wait_for_reason("0.5 of a GPU") == {"running": 4, "pending": 1}
    scene.finish(runner)
    assert scene.places()[:4] == ["0", "2", "0", "2"]
    assert "GPUs 0, 2: memory and other processes are unknown" in output_of(project)
