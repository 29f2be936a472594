"""Run folders that earlier releases wrote. Never regenerate one: add the next format beside it."""

import shutil

import pytest
from harness import REPOSITORY
from mishaps import bookkeeping

ARCHIVES = sorted((REPOSITORY / "tests/fixtures").glob("format-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def old(project, request):
    shutil.unpack_archive(request.param, project.path)
    return project


def check_content(project):
    assert project.counts() == {"done": 5, "failed": 1}
    assert not any(task["stale"] for task in project.tasks())
    rows = project.results("--steps", "validate")
    assert [(row["lr"], row["error"]) for row in rows] == [("1e-2", 0.25), ("1e-1", 0.25)]
    (broken,) = project.tasks("--steps", "broken")
    assert (broken["attempts"], broken["exit_code"]) == (2, 3)


def test_there_is_one_for_the_present_format(project):
    project.muster("run", "--dir", "runs/c", "--", "true")
    number = (bookkeeping(project) / "format").read_text().strip()
    assert f"format-{number}.tar.xz" in [path.name for path in ARCHIVES]


def test_every_command_reads_it(old):
    check_content(old)
    assert old.muster("logs", 1, "--stdout").stdout == "loss=0.5\n"
    assert old.results("--steps", "train")[0]["peak_memory_mib"] > 0
    old.muster("advise")
    old.muster("report", "-o", "page.html")
    assert "lr=1e-2" in (old.path / "page.html").read_text()


def test_it_resumes_and_repeats_nothing_that_is_done(old):
    old.release("broken")
    old.run()
    assert old.counts() == {"done": 6}
    assert [task["attempts"] for task in old.tasks()] == [1, 1, 3, 1, 1, 1]


def test_its_history_rebuilds_its_database(old):
    for path in bookkeeping(old).glob("state.db*"):
        path.unlink()
    check_content(old)
