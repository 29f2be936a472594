"""The manual's commands work, and its links lead somewhere.

A command in an sh block is run here, unless it needs a cluster (on_clusters/test_manual_jobs.py) or
is listed in manual.ELSEWHERE.
"""

import itertools
import os
import re

import pytest
from gpu_scene import TWO_CARDS, Scene
from harness import REPOSITORY
from installing import commands_of, need, output_of
from manual import (
    ELSEWHERE,
    FENCED,
    PAGES,
    Reader,
    blocks_of,
    cluster_of,
    commands_in,
    is_elsewhere,
    sessions_of,
    text_of,
)
from manual_scenes import TRAIN, set_scene


@pytest.fixture
def reader(project):
    Scene(project, TWO_CARDS)
    return Reader(project)


@pytest.mark.parametrize("page", [page for page in PAGES if sessions_of(page)])
def test_the_commands_work(reader, page):
    set_scene(reader, page)
    for session in sessions_of(page):
        reader.begin_session()
        for command in itertools.takewhile(lambda command: not cluster_of(command), session):
            if not is_elsewhere(command):
                reader.type(command)


def test_a_block_is_split_as_the_shell_would():
    block = "a 'b # c'  # it's d\n\n# e\nf \\\n  g#h\ni \"j\n  'k\"\n"
    assert commands_in(block) == ["a 'b # c'", "f \\\n  g#h", 'i "j\n  \'k"']


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_in_another_kind_of_block(page):
    """test_plan_examples.py runs the console blocks, and test_module.py those in Python."""
    known = {"sh", "yaml", "text", {"planning.md": "console", "python.md": "python"}.get(page)}
    assert {language for language, _ in FENCED.findall(text_of(page))} <= known


@pytest.mark.parametrize(("start", "runner"), ELSEWHERE.items())
def test_what_is_left_to_others_is_in_the_manual_and_they_exist(start, runner):
    commands = [command for page in PAGES for session in sessions_of(page) for command in session]
    assert any(command.startswith(start) for command in commands)
    file, _, test = runner.partition("::")
    if test:
        assert f"def {test}(" in (REPOSITORY / file).read_text()
    else:
        assert runner in (REPOSITORY / ".ci/run").read_text().splitlines()


@pytest.mark.skipif("MANUAL_BUILDS" not in os.environ, reason="takes long; set MANUAL_BUILDS=1")
@pytest.mark.parametrize("tool", ["cmake", "micromamba"])
def test_the_builds_from_source_work(project, tool):
    need(tool)
    output_of("git", "clone", REPOSITORY, project.path)
    reader = Reader(project)
    (project.path / ".local/bin/muster").unlink()
    (session,) = (each for each in sessions_of("install.md") if each[0].startswith(tool))
    for command in session:
        reader.type(command, patience=None)
    assert reader.type("~/.local/bin/muster --version") == project.muster("--version").stdout


def test_the_campaign_of_the_reference_runs(reader, project):
    project.campaign(blocks_of("campaigns.md", "yaml")[0])
    project.write("download.py", "")
    project.write("train.py", TRAIN + "    print({'epoch': 1, 'val_loss': loss})")
    project.run()
    rows = project.results("--steps", "train")
    assert sorted(row["loss"] for row in rows) == [0.01] * 6 + [0.1] * 3


def test_the_pipeline_drives_with_its_best_checkpoint(reader, project):
    project.campaign(blocks_of("pipelines.md", "yaml")[0])
    project.write("configs/small.yaml", "")
    project.write(
        "train.py",
        """
        import pathlib, sys
        for number, error in enumerate("312"):
            pathlib.Path(sys.argv[3], f"ckpt-{number}.pt").write_text(error)
        """,
    )
    project.write("eval.py", "import sys; print('error:', open(sys.argv[1]).read())")
    project.write("drive.py", "import sys; print(sys.argv[1])")
    project.run("-j", 4)
    assert project.muster("logs", "--steps", "drive", "--stdout").stdout.endswith("/ckpt-1.pt\n")


DRY_RUNS = {
    "campaign": ("setup: ./mark setup\nrun: ./mark run", []),
    "submit file": (
        """
        executable = mark
        include : ./mark include |
        include command : ./mark command
        queue x from ./mark items |
        """,
        ["command", "include", "items"],
    ),
    "definition": (
        """
        name: d
        outpath: runs
        parameterset:
          name: p
          parameter:
            - {name: a, mode: shell, _: $TEST_PROJECT/mark shell}
            - {name: b, mode: python, _: "os.system('$TEST_PROJECT/mark python')"}
        step:
          name: s
          use: p
          active: os.system('$TEST_PROJECT/mark active') == 0
          do: $TEST_PROJECT/mark do
        """,
        ["active", "python", "shell"],
    ),
}


@pytest.mark.parametrize("kind", DRY_RUNS)
def test_a_dry_run_executes_what_the_limits_say(reader, project, kind):
    text, executed = DRY_RUNS[kind]
    project.write("file", text)
    script = '#!/bin/sh\necho $1 >> "$TEST_PROJECT/marks"; [ $1 != items ] || echo item'
    project.write("mark", script).chmod(0o755)
    project.muster("run", "file", "--dry-run")
    assert sorted(set(project.lines("marks"))) == executed
    assert not (project.path / "runs").exists()


def prose_of(page):
    return FENCED.sub("", text_of(page))


def test_the_commands_and_options_that_the_prose_names_exist(project):
    helps = {name: project.muster(name, "--help").stdout for name in commands_of(project)}
    wrong = []
    for page in PAGES.keys() - {"architecture.md"}:  # That names the internal ones.
        for name, rest in re.findall(r"`muster\s+([a-z]+)([^`]*)`", prose_of(page)):
            if name in ("help", "jube"):
                continue
            options = set(re.findall(r"--[a-z-]+", rest.partition(" -- ")[0])) - {"--help"}
            if name not in helps or not options <= set(re.findall(r"--[a-z-]+", helps[name])):
                wrong.append(f"{page}: muster {name}{rest}")
    assert not wrong


def test_the_reference_has_every_command_and_every_option_of_run(project):
    reference = text_of("commands.md")
    assert [name for name in commands_of(project) if f"`muster {name}" not in reference] == []
    options = re.findall(r"^  (?:(-\w),)?(--[\w-]+)", project.muster("run", "--help").stdout, re.M)
    named = set(re.findall(r"`(--?[\w-]+)", reference))
    assert [long for short, long in options if not {short, long} & named] == []


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)]*)\)", without_code) if "://" not in link]


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    def resolves(link):
        file, _, anchor = link.partition("#")
        target = PAGES[page].parent / file if file else PAGES[page]
        return target.exists() and (not anchor or anchor in anchors_of(target.name))

    assert [link for link in links_of(page) if not resolves(link)] == []


def test_the_readme_lists_every_page():
    table = "".join(re.findall(r"^\|.*", text_of("README.md"), re.MULTILINE))
    assert [page for page in PAGES if f"(docs/{page})" not in table] == ["README.md"]
