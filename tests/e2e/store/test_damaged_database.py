"""A database that is damaged, missing or outdated is rebuilt, and nothing runs again."""

import shutil
from pathlib import Path

import pytest
from mishaps import NOTE_START, bookkeeping, crash, exit_of, held_campaign, start_adopter, start_run


def remove(database):
    for path in database.parent.glob("state.db*"):
        path.unlink()


def overwrite(database):
    remove(database)
    database.write_bytes(b"rubbish " * 1000)


def cut_short(database):
    database.write_bytes(database.read_bytes()[:5000])


def spoil_pages(database):
    with open(database, "r+b") as file:
        file.seek(4096 * 4)
        file.write(b"\xff" * 4096 * 4)


def spoil_header(offset):
    def spoil(database):
        with open(database, "r+b") as file:
            file.seek(offset)
            file.write(b"\x07")

    return spoil


def lose_end(history):
    history.write_bytes(history.read_bytes()[:-10])


def misspell(history):
    history.write_bytes(history.read_bytes().replace(b"train", b"trian", 1))


HISTORY_DAMAGE = [lose_end, misspell, Path.unlink, lambda history: history.write_bytes(b"")]


def finished_pipeline(project):
    project.campaign(f"""
        params: {{text: ["a b", "100%", "é\\n"]}}
        steps:
          train: {{run: "{NOTE_START}; echo >{{{{dir}}}}/ckpt-1"}}
          validate:
            follow: {{step: train, files: ckpt-*}}
            run: {NOTE_START}; echo error=0.5
            metrics: {{error: 'error=(\\S+)'}}
        """)
    project.run()
    return project.status()


@pytest.mark.parametrize("filesystem", ["local", "network"])
@pytest.mark.parametrize(
    "damage", [remove, overwrite, cut_short, spoil_pages, spoil_header(18), spoil_header(47)]
)
def test_the_next_launch_rebuilds_it_as_it_was(project, damage, filesystem):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    before = finished_pipeline(project)
    damage(bookkeeping(project) / "state.db")
    assert "has been rebuilt" in project.run().stderr
    assert project.status() == before
    assert "has been rebuilt" not in project.run().stderr
    assert len(project.lines("starts")) == 6


@pytest.mark.parametrize("damage", [remove, overwrite])
def test_a_reader_does_without_it(project, damage):
    before = finished_pipeline(project)
    damage(bookkeeping(project) / "state.db")
    assert project.status() == before


def test_a_reader_that_meets_damage_half_way_names_the_cure(project):
    finished_pipeline(project)
    spoil_pages(bookkeeping(project) / "state.db")
    assert "'muster run' rebuilds it" in project.muster("status", expect=3).stderr


def test_running_tasks_are_still_adopted(project):
    held_campaign(project, tasks=3)
    crash(start_run(project, 2, "-j", 2))
    overwrite(bookkeeping(project) / "state.db")
    runner = start_adopter(project, "-j", 2)
    project.release("all")
    assert exit_of(runner) == 0
    assert len(project.lines("starts")) == 3


@pytest.mark.parametrize("rewritten", [False, True])
def test_an_old_copy_of_the_database_is_not_believed(project, rewritten):
    project.campaign(f"params: {{n: [1]}}\nrun: {NOTE_START}")
    project.run()
    shutil.copy(bookkeeping(project) / "state.db", project.path / "old.db")
    if rewritten:
        (bookkeeping(project) / "history").unlink()
    project.run("-p", "n=1,2")
    remove(bookkeeping(project) / "state.db")
    shutil.copy(project.path / "old.db", bookkeeping(project) / "state.db")
    assert project.counts() == {"done": 2}
    project.run("-p", "n=1,2")
    assert len(project.lines("starts")) == 2


@pytest.mark.parametrize("damage", HISTORY_DAMAGE)
def test_a_damaged_history_is_written_anew(project, damage):
    before = finished_pipeline(project)
    damage(bookkeeping(project) / "history")
    project.run()
    remove(bookkeeping(project) / "state.db")
    assert project.status() == before


@pytest.mark.parametrize("damage", HISTORY_DAMAGE)
def test_with_both_damaged_nothing_runs(project, damage):
    finished_pipeline(project)
    damage(bookkeeping(project) / "history")
    remove(bookkeeping(project) / "state.db")
    for command in ("status", "run", "run"):
        assert "history' is damaged" in project.muster(command, "c.yaml", expect=3).stderr
    assert len(project.lines("starts")) == 6
