"""A task that runs out of GPU memory beside others gets more room, and at last a card to itself."""

import pytest
from fake_gpus import Card
from gpu_scene import HOLD, ONE_CARD, SEEN, Scene, leave, sweep
from mishaps import NOTE_START, crash, exit_of, wait_for_death, wait_for_starts

DOES_NOT_FIT = "so it does not fit this card"


def beside_neighbour(project, command, neighbour="2G", more=""):
    """Task 2 runs `command` once task 1 holds its memory, which it keeps until "all"."""
    project.write("command.sh", command)
    project.campaign(
        f"""
        steps:
          neighbour:
            gpu_memory: {neighbour}
            run: gpu_task alloc {neighbour} touch settled {HOLD}
          main:
            gpu_memory: 2G
            run: gpu_task wait-for settled; source command.sh
            {more}
        """
    )


def outcome(project):
    task = project.tasks()[-1]
    return task["state"], task["attempts"]


def test_it_is_retried_with_more_room_and_at_last_alone_without_retries(project):
    scene = Scene(project, ONE_CARD)
    beside_neighbour(project, "gpu_task alloc 23G")
    runner = scene.start()
    scene.wait_for_events("oom", 2)
    scene.wait_for_reason("more room on a GPU after running out of memory")
    project.release("all")
    assert exit_of(runner) == 0
    assert outcome(project) == ("done", 3)


def test_the_retry_waits_for_more_room_than_the_task_declared(project):
    scene = Scene(project, ONE_CARD)
    beside_neighbour(project, "gpu_task alloc 10G", neighbour="16G")
    runner = scene.start()
    assert scene.wait_for_reason("more room") == {"running": 1, "pending": 1}
    project.release("all")
    assert exit_of(runner) == 0
    assert outcome(project) == ("done", 2)


def test_its_retries_are_left_for_other_failures(project):
    scene = Scene(project, ONE_CARD)
    beside_neighbour(project, "gpu_task alloc 10G exit 7", neighbour="16G", more="retries: 1")
    runner = scene.start()
    scene.wait_for_reason("more room")
    project.release("all")
    assert exit_of(runner) == 1
    assert outcome(project) == ("failed", 3)
    assert project.tasks()[-1]["exit_code"] == 7


@pytest.mark.parametrize("ask", ["gpus: 1", "gpus: 0.5", "gpu_memory: 4G", "gpu_memory: auto"])
def test_a_task_that_fails_alone_is_told_that_it_does_not_fit(project, ask):
    scene = Scene(project, ONE_CARD)
    sweep(project, 1, ask, "alloc 30G")
    assert DOES_NOT_FIT in scene.run(expect=1).stderr
    assert outcome(project) == ("failed", 1)
    assert DOES_NOT_FIT in project.tasks()[0]["reason"]


def test_a_sharing_task_that_is_too_large_for_its_card_moves_to_a_larger_one(project):
    scene = Scene(project, [Card("8G"), Card("24G")])
    sweep(project, 1, "gpu_memory: 2G", "alloc 20G")
    assert "shared card" not in scene.run().stderr
    assert (scene.places()[0], scene.places()[-1]) == ("0", "1")


def test_a_whole_card_task_that_a_stranger_crowds_out_is_retried(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 1, "gpus: 1", f"{HOLD} alloc 20G")
    runner = scene.start()
    scene.wait_for_events("start", 1)
    stranger = scene.stranger("alloc 10G")
    project.release("all")
    scene.wait_for_reason(f"pid {stranger.pid}")
    leave(stranger)
    assert exit_of(runner) == 0
    assert outcome(project) == ("done", 2)


@pytest.mark.parametrize(
    "words",
    [
        "RuntimeError: CUDA error: out of memory",
        "ResourceExhaustedError: OOM when allocating tensor with shape[64,64]",
        "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 8 bytes",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate(handle)",
    ],
)
def test_other_frameworks_words_are_understood_too(project, words):
    scene = Scene(project, ONE_CARD)
    first = f"echo '{words}'; seq 2000; exit 1"
    beside_neighbour(project, f"if [ $MUSTER_ATTEMPT = 1 ]; then {first}; fi; touch all.go")
    scene.run()
    assert outcome(project) == ("done", 2)


@pytest.mark.parametrize(
    ("command", "state"),
    [
        ("echo CUDA out of memory, halving the batch", "done"),
        ("echo CUDA_ERROR_OUT_OF_MEMORY; seq 2000; exit 1", "failed"),
        ("echo MemoryError: out of memory; exit 1", "failed"),
    ],
)
def test_a_false_alarm_earns_no_retry(project, command, state):
    scene = Scene(project, ONE_CARD)
    beside_neighbour(project, f"gpu_task {SEEN} touch all.go; {command}")
    scene.run(expect=None)
    assert outcome(project) == (state, 1)


def overflow_unwatched(scene, ask, size):
    """The task's first attempt runs out of memory after its runner has been killed."""
    scene.project.campaign(f"{ask}\nrun: {NOTE_START}; gpu_task {HOLD} alloc {size}\n")
    runner = scene.start()
    [pids] = wait_for_starts(scene.project, 1)
    crash(runner)
    stranger = scene.stranger("alloc 8G")
    scene.project.release("all")
    wait_for_death(*pids)
    return stranger


def test_an_overflow_that_no_runner_saw_is_retried_with_more_room(project):
    scene = Scene(project, ONE_CARD)
    stranger = overflow_unwatched(scene, "gpu_memory: 10G", "20G")
    assert project.counts() == {"pending": 1}
    runner = scene.start()
    scene.wait_for_reason("more room")
    leave(stranger)
    assert exit_of(runner) == 0
    assert outcome(project) == ("done", 2)


def test_a_misfit_that_no_runner_saw_is_told_so_too(project):
    overflow_unwatched(Scene(project, ONE_CARD), "gpus: 1", "30G")
    assert outcome(project) == ("failed", 1)
    assert DOES_NOT_FIT in project.tasks()[0]["reason"]
