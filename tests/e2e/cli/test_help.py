"""Help, its examples, the man page and `muster init`."""

import re
import shutil

import pytest
from harness import REPOSITORY
from installing import commands_of, examples_in, install, need, options_in, output_of
from serving import try_serving

# Those that make what the others look at.
FIRST = ["init", "run", "profile"]


def test_every_command_has_examples_and_all_of_them_work(project):
    install(project)
    shutil.copy(REPOSITORY / "examples/multitask/datasets.csv", project.path)
    project.write("train.py", "import time; time.sleep(1)")
    project.write("benchmark.yaml", "name: b\noutpath: bench_run\nstep: {name: s, do: 'true'}")
    (project.path / ".config/fish/completions").mkdir(parents=True)
    for command in dict.fromkeys(FIRST + commands_of(project)):
        examples = examples_in(project.muster(command, "--help").stdout)
        assert examples, command
        for line in examples:
            assert f"muster {command}" in line
            if command == "serve":
                try_serving(line, cwd=project.path, env=project.env)
            else:
                output_of("bash", "-e", "-c", line, cwd=project.path, env=project.env)


def test_help_fits_a_terminal_and_is_the_same_by_either_road(project):
    for command in commands_of(project):
        text = project.muster("help", command).stdout
        assert text == project.muster(command, "-h").stdout
        assert max(map(len, text.splitlines())) <= 100, command
        headings = re.findall(r"\n\n(.*):\n  ", text)
        assert len(headings) == len(set(headings)), command


def test_the_installed_man_page_has_every_option_and_example(project):
    need("mandoc")
    page = install(project) / "share/man/man1/muster.1"
    output_of("mandoc", "-T", "lint", "-W", "error", page)
    text = re.sub(".\b", "", output_of("mandoc", "-T", "utf8", "-O", "width=200", page))
    sections = re.split(r"^   muster (\w+)$", text, flags=re.MULTILINE)
    assert sections[1::2] == commands_of(project)
    for command, section in zip(sections[1::2], sections[2::2]):
        help_text = project.muster(command, "--help").stdout
        for part in options_in(help_text) * (command != "jube") + examples_in(help_text):
            assert part in section.replace("\xa0", " ")


def test_the_starter_runs_as_it_is(project):
    assert "muster run campaign.yaml" in project.muster("init").stderr
    assert "warning" not in project.muster("run", "campaign.yaml").stderr
    means = [row["mean_loss"] for row in project.results("--steps", "average")]
    assert means == pytest.approx([0.02, 0.11])


def test_the_starters_commented_settings_are_right(project):
    project.muster("init", "c.yaml")
    text, count = re.subn(r"(?m)^( *)# ([a-z_]+: )", r"\1\2", "\n".join(project.lines("c.yaml")))
    assert count >= 10
    project.campaign(text)
    assert len(project.planned()) == 6


@pytest.mark.parametrize(
    ("name", "words"), [("c.yaml", "exists"), ("link", "exists"), ("no/c.yaml", "cannot create")]
)
def test_init_overwrites_nothing(project, name, words):
    project.campaign("mine")
    (project.path / "link").symlink_to("elsewhere")
    assert words in project.muster("init", name, expect=2).stderr
    assert project.lines("c.yaml") == ["mine"]
    assert not (project.path / "elsewhere").exists()


def test_init_points_editors_to_the_installed_schema(project):
    schema = install(project) / "share/muster/campaign.schema.json"
    project.muster("init")
    assert project.lines("campaign.yaml")[0] == f"# yaml-language-server: $schema={schema}"
    assert schema.read_text() == project.muster("schema").stdout
