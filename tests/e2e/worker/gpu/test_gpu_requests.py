"""What `gpus` and `gpu_memory` ask for, and which cards a task then gets."""

import pytest
from fake_gpus import Card
from gpu_scene import HOLD, ONE_CARD, SEEN, TWO_CARDS, Scene, sweep


@pytest.mark.parametrize(
    ("ask", "fitting", "wanted"),
    [
        ("gpus: 1", 1, "a free GPU"),
        ("gpus: 0.5", 2, "0.5 of a GPU"),
        ("gpus: 3/7", 2, "0.429 of a GPU"),
        ("gpus: 1/3", 3, "0.333 of a GPU"),
        ("gpus: 0.1", 10, "0.1 of a GPU"),
        ("gpu_memory: 10G", 2, "10 GiB on a GPU"),
        ("gpu_memory: 6G", 4, "6 GiB on a GPU"),
        ("gpus: 0.25, gpu_memory: 10G", 2, "0.25 of a GPU with 10 GiB"),
        ("gpus: 0.5, gpu_memory: 2G", 2, "0.5 of a GPU with 2 GiB"),
    ],
)
def test_a_card_takes_as_many_tasks_as_fit_and_no_more(project, ask, fitting, wanted):
    scene = Scene(project, ONE_CARD)
    sweep(project, fitting + 1, ask, f"alloc 1G {HOLD}")
    runner = scene.start()
    assert scene.wait_for_reason(wanted) == {"running": fitting, "pending": 1}
    scene.wait_for_events("alloc", fitting)
    scene.finish(runner)
    assert scene.most_at_once() == fitting


def test_unequal_shares_that_make_one_card_fit_together(project):
    scene = Scene(project, ONE_CARD)
    project.campaign(
        f"""
        params: {{share: [3/7, 4/7, 1/1000]}}
        gpus: "{{{{share}}}}"
        run: gpu_task {HOLD}
        """
    )
    runner = scene.start()
    assert scene.wait_for_reason("0.001 of a GPU") == {"running": 2, "pending": 1}
    scene.finish(runner)


def test_tasks_of_two_cards_get_different_pairs(project):
    scene = Scene(project, [Card()] * 5)
    sweep(project, 3, "gpus: 2", f"alloc 20G {HOLD}")
    runner = scene.start()
    assert scene.wait_for_reason("2 free GPUs") == {"running": 2, "pending": 1}
    scene.finish(runner)
    assert scene.places()[:2] == ["0,1", "2,3"]


def test_all_means_every_card_with_room(project):
    scene = Scene(project, [Card()] * 3)
    scene.stranger("--card 1 alloc 4G")
    sweep(project, 1, "gpus: all", "alloc 22G touch has-{{muster.gpus}}")
    scene.run()
    assert scene.places() == ["0,2"]
    assert (project.path / "has-2").exists()
    assert project.tasks()[0]["gpus"] == 2


def test_a_task_goes_to_a_card_that_is_large_enough(project):
    scene = Scene(project, [Card("8G"), Card("24G")])
    sweep(project, 2, "gpu_memory: 14G", "alloc 14G")
    scene.run()
    assert scene.places() == ["1", "1"]


def test_sharing_tasks_spread_over_idle_cards_first(project):
    scene = Scene(project, [Card()] * 3)
    sweep(project, 6, "gpus: 0.25")
    runner = scene.start()
    scene.wait_for_events("start", 6)
    scene.finish(runner)
    assert scene.places() == ["0", "1", "2", "0", "1", "2"]


def test_whole_cards_are_kept_free_for_a_waiting_task_of_several(project):
    scene = Scene(project, [Card()] * 3)
    project.campaign(
        f"""
        steps:
          small:
            params: {{n: [1, 2, 3]}}
            gpus: 1/3
            priority: 1
            run: gpu_task {HOLD}
          large:
            gpus: 2
            run: gpu_task {HOLD}
        """
    )
    runner = scene.start()
    scene.wait_for_events("start", 4)
    scene.finish(runner)
    assert sorted(scene.places()) == ["0", "0", "0", "1,2"]


def test_a_task_that_allocates_late_is_charged_from_its_start(project):
    scene = Scene(project, ONE_CARD)
    sweep(project, 2, "gpu_memory: 14G", f"{SEEN} touch idled {HOLD} alloc 14G")
    runner = scene.start()
    scene.wait_for_file("idled")
    assert scene.wait_for_reason("14 GiB") == {"running": 1, "pending": 1}
    scene.finish(runner)
    assert scene.most_at_once() == 1


def test_a_task_is_charged_its_peak_where_that_is_more_than_it_declared(project):
    scene = Scene(project, ONE_CARD)
    project.campaign(
        f"""
        steps:
          greedy:
            gpu_memory: 2G
            run: gpu_task alloc 18G {SEEN} free 17G {SEEN} touch shrunk {HOLD} alloc 17G
          gate:
            run: until [ -e shrunk ]; do sleep 0.02; done
          late:
            needs: gate
            gpu_memory: 10G
            run: gpu_task alloc 10G
        """
    )
    runner = scene.start()
    assert scene.wait_for_reason("10 GiB") == {"running": 1, "done": 1, "pending": 1}
    scene.finish(runner)


def test_passing_the_declared_memory_is_reported_once_and_not_punished(project):
    scene = Scene(project, TWO_CARDS)
    sweep(project, 2, "gpu_memory: 2G", f"alloc 5G {SEEN}")
    assert scene.run().stderr.count("used 5 GiB of GPU memory, and had reserved 2 GiB") == 1


@pytest.mark.parametrize("flag", [("--gpus", "0.5"), ("--gpu-memory", "10G")])
def test_a_command_without_a_file_asks_by_flags(project, flag):
    scene = Scene(project, ONE_CARD)
    command = ["gpu_task", "alloc", "10G", "say", "{{n}}", *HOLD.split()]
    runner = project.start("run", "--dir", "runs/c", "-j9", "-p", "n=1,2,3", *flag, "--", *command)
    assert scene.wait_for_reason("GPU") == {"running": 2, "pending": 1}
    scene.finish(runner)
