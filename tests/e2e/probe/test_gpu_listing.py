"""`muster gpus` shows the cards and who holds them, and never shows the unknown as zero."""

import pytest
from fake_gpus import Card, uuid
from gpu_scene import HOLD, ONE_CARD, TWO_CARDS, Scene, sweep


def rows(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()[1:]]


def test_each_card_is_shown_with_its_memory_load_and_holders(project):
    scene = Scene(project, [Card("24G", "Small"), Card("81G", "Large", reserve="1G")])
    stranger = scene.stranger("--card 1 alloc 10G load 35")

    result = project.muster("gpus")
    small, large = rows(result)
    assert small == "0 Small 0.0/24 GiB 0% nobody"
    assert large.startswith("1 Large 10.0/80 GiB 35% ")
    assert large.endswith(f"(gpu_task, pid {stranger.pid}) with 10 GiB")
    assert result.stderr == ""

    card = scene.listed()[1]
    assert (card["id"], card["device"], card["util"]) == (uuid(1), "1", 35)
    assert (card["memory_used_mib"], card["memory_total_mib"]) == (10 << 10, 80 << 10)


def test_a_task_is_named_by_its_run_for_as_long_as_it_holds_a_card(project):
    scene = Scene(project, TWO_CARDS)
    sweep(project, 1, "gpus: 1", f"alloc 3G {HOLD}")
    runner = scene.start()
    scene.wait_for_events("alloc", 1)
    holders = [card["holders"] for card in scene.listed()]
    assert holders == [[f"task 1 of {project.path}/runs/c with 3 GiB"], []]
    scene.finish(runner)
    assert [card["holders"] for card in scene.listed()] == [[], []]


def test_only_the_cards_that_a_run_would_use_are_shown(project):
    scene = Scene(project, [Card()] * 3)
    assert [card["id"] for card in scene.listed("--devices", "2")] == [uuid(2)]
    inherited = scene.listed(env={"CUDA_VISIBLE_DEVICES": "2,0"})
    assert [card["id"] for card in inherited] == [uuid(2), uuid(0)]


@pytest.mark.parametrize("driver", ["old", "only-v3", "r535", "r535-only-v3"])
def test_every_driver_version_gives_each_process_its_own_memory(project, driver):
    scene = Scene(project, ONE_CARD, driver=driver)
    strangers = {size: scene.stranger(f"alloc {size}G") for size in (2, 3, 5)}
    [card] = scene.listed()
    assert card["memory_used_mib"] == 10 << 10
    assert {holder.partition("pid ")[2] for holder in card["holders"]} == {
        f"{stranger.pid}) with {size} GiB" for size, stranger in strangers.items()
    }


def test_mig_slices_are_listed_by_uuid_with_an_unknown_load(project):
    scene = Scene(project, [Card("40G", slices=["20G", "10G"])])
    assert [(c["device"], c["mig"], c["memory_total_mib"], c["util"]) for c in scene.listed()] == [
        (uuid(0, 0), True, 20 << 10, None),
        (uuid(0, 1), True, 10 << 10, None),
    ]
    assert "GPU 0 (MIG): the driver does not report utilisation" in project.muster("gpus").stderr


def test_under_wsl_load_and_holders_are_unknown_rather_than_none(project):
    scene = Scene(project, [Card(quirks=["no-utilisation", "no-processes"])])
    scene.stranger("alloc 6G load 80")
    result = project.muster("gpus")
    assert rows(result) == ["0 Fake GPU 6.0/24 GiB ? ?"]
    assert "does not report utilisation or processes" in result.stderr
    [card] = scene.listed()
    assert (card["util"], card["holders_known"]) == (None, False)


def test_memory_that_cannot_be_read_is_unknown_rather_than_free(project):
    scene = Scene(project, [Card(quirks=["no-memory"])])
    result = project.muster("gpus")
    assert "?/? GiB" in result.stdout
    assert "does not report memory" in result.stderr
    [card] = scene.listed()
    assert (card["memory_used_mib"], card["memory_total_mib"]) == (None, None)


def test_a_process_of_unknown_size_is_shown_without_one(project):
    scene = Scene(project, [Card(quirks=["no-process-memory"])])
    stranger = scene.stranger("alloc 6G")
    result = project.muster("gpus")
    assert rows(result)[0].endswith(f"pid {stranger.pid})")
    assert "does not report memory per process" in result.stderr


def test_a_full_card_with_an_empty_process_list_is_not_shown_as_free(project):
    scene = Scene(project, [Card(quirks=["empty-processes"])])
    scene.stranger("alloc 9G")
    assert scene.listed()[0]["holders"] == ["unseen processes with 9 GiB"]


def test_a_card_without_memory_of_its_own_shows_the_machines(project):
    scene = Scene(project, [Card(quirks=["shared-memory"])])
    with open("/proc/meminfo") as meminfo:
        total_mib = int(meminfo.readline().split()[1]) / 1024
    assert scene.listed()[0]["memory_total_mib"] == pytest.approx(total_mib, abs=1)
    assert "memory is shared with the rest of the machine" in project.muster("gpus").stderr


@pytest.mark.parametrize("quirk", ["lost", "refused"])
def test_a_card_that_cannot_be_opened_is_left_out_with_a_note(project, quirk):
    scene = Scene(project, [Card(quirks=[quirk]), Card()])
    assert [(card["device"], card["id"]) for card in scene.listed()] == [("0", uuid(1))]
    assert "the driver's card 0 is left out" in project.muster("gpus").stderr


def test_without_a_driver_the_list_is_empty_and_says_why(project):
    scene = Scene(project, ONE_CARD, init_error=18)
    result = project.muster("gpus")
    assert result.stdout == ""
    assert "there is no GPU: NVIDIA's driver does not start" in result.stderr
    assert scene.listed() == []
