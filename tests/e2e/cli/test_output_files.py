"""What -o and --figures replace, and what they refuse to."""

import os
import subprocess
import tarfile

import pytest

CAMPAIGN = """
params: {n: [1, 2]}
inputs: [data.txt]
run: sh job.sh {{n}}
metrics: {loss: 'loss=(\\S+)'}
"""
PAGE_WRITERS = [["report"], ["advise"], ["compare", "c.yaml", "c.yaml"]]


@pytest.fixture
def finished(project):
    project.write("data.txt", "1 2 3\n")
    project.write("job.sh", "echo loss=$1\n")
    project.campaign(CAMPAIGN)
    project.run()
    return project


def refuses(project, name, *command):
    before = (project.path / name).read_bytes()
    assert "choose another name" in project.muster(*command, "-o", name, expect=2).stderr
    assert (project.path / name).read_bytes() == before


@pytest.mark.parametrize("command", PAGE_WRITERS)
def test_a_page_replaces_no_other_file(finished, command):
    (finished.path / "link.html").symlink_to("c.yaml")
    os.link(finished.path / "job.sh", finished.path / "hard.html")
    finished.write("mine.html", "<!DOCTYPE html>\n<p>mine</p>\n")
    task = finished.results()[0]["dir"]
    for name in [
        *("c.yaml", "runs/../c.yaml", "link.html", "hard.html", "data.txt", "mine.html"),
        *(f"{task}/stdout.log", f"{task}/stderr.log", "runs/c/.muster/state.db"),
    ]:
        refuses(finished, name, *command)


@pytest.mark.parametrize("command", PAGE_WRITERS)
def test_a_page_replaces_an_empty_file_or_an_earlier_page(finished, command):
    page = finished.write("page.html", "")
    (finished.path / "link.html").symlink_to("page.html")
    finished.muster(*command, "-o", "page.html")
    page.write_text(page.read_text() + "outdated")
    finished.muster(*command, "-o", "link.html")
    assert page.read_text().endswith("</html>\n")
    assert (finished.path / "link.html").is_symlink()


def test_a_page_is_added_to_what_the_shell_has_opened(finished):
    log = finished.write("log", "earlier\n")
    with log.open("a") as out:
        command = [finished.program, "report", "runs/c", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=finished.path, env=finished.env, stdout=out, check=True)
    assert log.read_text().startswith("earlier\n<!DOCTYPE html>")


def test_advice_does_not_replace_its_log(project):
    project.muster("profile", "--interval", "20ms", "-o", "t.csv", "--", "sleep", "0.2")
    refuses(project, "t.csv", "advise", "t.csv")


def test_figures_replace_only_earlier_ones(finished):
    for _ in range(2):
        finished.muster("report", "--figures", "figures")
    chart = next((finished.path / "figures").iterdir())
    chart.write_text("<svg>drawn by hand</svg>")
    finished.muster("report", "--figures", "figures", expect=2)
    assert chart.read_text() == "<svg>drawn by hand</svg>"


def test_an_archive_replaces_only_an_earlier_one(finished):
    with tarfile.open(finished.path / "backup.tar.gz", "w:gz") as backup:
        backup.add(finished.path / "runs/c", "c")
    (finished.path / "link.tar").symlink_to("c.yaml")
    refuses(finished, "backup.tar.gz", "archive")
    refuses(finished, "link.tar", "archive")

    finished.muster("archive", "-o", "a.tar.gz")
    finished.run("-p", "n=1,2,3")
    finished.muster("archive", "-o", "a.tar.gz")
    with tarfile.open(finished.path / "a.tar.gz") as archive:
        assert sum(name.endswith("stdout.log") for name in archive.getnames()) == 3
