"""A user's runs never book a card twice, and a claim lasts just as long as its task."""

import fcntl
import os

from gpu_scene import HOLD, ONE_CARD, SEEN, TWO_CARDS, Scene, sweep
from harness import MUSTER, wait_until
from mishaps import NOTE_START, crash, kill, output_of, start_adopter, wait_for_starts


def holder(project):
    return f"GPU 0 is used by task 1 of {project.path}/runs/c"


def start_holder(scene):
    """Gives the runner, and the pids of a task that has the card but is not yet seen on it."""
    scene.project.campaign(f"gpus: 1\nrun: {NOTE_START}; exec gpu_task {HOLD} alloc 24G\n")
    sweep(scene.project, 1, "gpus: 1", "alloc 24G", file="other.yaml")
    runner = scene.start()
    scene.wait_for_events("start", 1)
    return runner, *wait_for_starts(scene.project, 1)[0]


def test_runs_started_in_the_same_instant_never_share_a_whole_card(project):
    scene = Scene(project, TWO_CARDS)
    names = "abcd"
    for name in names:
        sweep(project, 3, "gpus: 1", f"{HOLD} alloc 20G {SEEN}", file=f"{name}.yaml")
    prefix = ["bash", "-c", 'gpu_task wait-for start.go; exec "$@"', "-"]
    runners = [scene.start(file=f"{name}.yaml", prefix=prefix) for name in names]
    scene.wait_for_events("start", len(names))
    project.release("start")
    counts = [scene.wait_for_reason("a free GPU", f"runs/{name}") for name in names]
    assert sum(count.get("running", 0) for count in counts) == 2
    scene.finish(*runners)
    assert scene.most_at_once("0") == scene.most_at_once("1") == 1


def test_nothing_starts_while_another_run_is_choosing_and_a_long_wait_is_explained(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 1, "gpus: 1")
    board = project.path / f".runtime/muster-{os.geteuid()}"
    board.mkdir(0o700, parents=True)
    with open(board / ".lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        runner = scene.start()
        wait_until(lambda: "to finish choosing GPUs" in output_of(project), "the explanation")
        assert scene.places() == []
    scene.finish(runner)


def test_runs_share_a_card_by_adding_up_their_shares(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 2, "gpus: 1/3")
    sweep(project, 2, "gpus: 1/3", file="other.yaml")
    first = scene.start()
    scene.wait_for_events("start", 2)
    second = scene.start(file="other.yaml")
    assert scene.wait_for_reason(holder(project), "runs/other") == {"running": 1, "pending": 1}
    scene.finish(first, second)


def test_runs_know_a_card_under_whichever_name(project):
    scene = Scene(project, ONE_CARD)
    first, _, _ = start_holder(scene)
    second = scene.start(file="other.yaml", env={"CUDA_VISIBLE_DEVICES": "GPU-fa4e"})
    assert scene.wait_for_reason("is used by task 1 of", "runs/other") == {"pending": 1}
    scene.finish(first, second)


def test_a_killed_runners_claim_goes_when_its_task_does(project):
    scene = Scene(project, ONE_CARD)
    runner, _, _ = start_holder(scene)
    crash(runner)
    other = scene.start(file="other.yaml")
    assert scene.wait_for_reason(holder(project), "runs/other") == {"pending": 1}
    scene.finish(other)
    assert scene.most_at_once() == 1


def test_a_claim_outlives_the_supervisor_too_and_goes_with_the_task(project):
    scene = Scene(project, ONE_CARD)
    runner, _, supervisor = start_holder(scene)
    crash(runner)
    kill(supervisor)
    other = scene.start(file="other.yaml")
    assert scene.wait_for_reason(holder(project), "runs/other") == {"pending": 1}
    scene.finish(other)
    assert scene.most_at_once() == 1


def test_a_run_of_which_nothing_lives_holds_nothing(project):
    scene = Scene(project, ONE_CARD)
    runner, task, supervisor = start_holder(scene)
    crash(runner)
    kill(supervisor, task)
    assert scene.listed()[0]["holders"] == []
    project.muster("run", "other.yaml")


def test_an_adopted_task_keeps_its_card_and_is_charged_once(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 1, "gpu_memory: 10G", f"alloc 10G {HOLD}")
    runner = scene.start()
    scene.wait_for_events("alloc", 1)
    crash(runner)
    sweep(project, 3, "gpu_memory: 10G", f"alloc 10G {HOLD}")
    adopter = start_adopter(project, "-j", 32)
    assert scene.wait_for_reason("this run's tasks have them") == {"running": 2, "pending": 1}
    scene.finish(adopter)
    assert len(scene.places()) == 3


def test_an_adopted_task_is_still_charged_its_earlier_peak(project):
    scene = Scene(project, ONE_CARD)
    steps = f"alloc 20G {SEEN} free 19G touch shrunk {HOLD} alloc 19G"
    sweep(project, 1, "gpu_memory: 8G", steps)
    runner = scene.start()
    scene.wait_for_file("shrunk")
    crash(runner)
    sweep(project, 2, "gpu_memory: 8G", steps)
    adopter = start_adopter(project, "-j", 32)
    assert scene.wait_for_reason("8 GiB") == {"running": 1, "pending": 1}
    scene.finish(adopter)


def test_a_folder_for_claims_that_others_can_write_is_not_used(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 1, "gpus: 1", "alloc 1G")
    scene.run()
    [board] = (project.path / ".runtime").iterdir()
    board.chmod(0o777)
    assert "so a card may be booked twice" in scene.run("--new").stderr


def test_a_run_with_a_queue_gives_a_card_to_one_that_waits(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 3, "gpus: 1", f"{HOLD}; echo first >> order")
    sweep(project, 1, "gpus: 1", "say hello; echo other >> order", file="other.yaml")
    first = scene.start()
    scene.wait_for_events("start", 1)
    second = scene.start(file="other.yaml")
    scene.wait_for_reason(holder(project), "runs/other")
    scene.finish(first, second)
    assert project.lines("order") == ["first", "other", "first", "first"]


def test_runs_inside_a_task_have_its_card_at_any_depth(project):
    scene = Scene(project, ONE_CARD)
    project.campaign(f"gpus: 1\nrun: {MUSTER} run child.yaml\n")
    project.write("child.yaml", f"gpus: 1\nrun: {MUSTER} run grandchild.yaml\n")
    sweep(project, 2, "gpus: 1", "alloc 20G", file="grandchild.yaml")
    scene.finish(scene.start())
    assert scene.places() == ["0", "0"]
