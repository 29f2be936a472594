"""A mistake in a campaign is shown with its place and a hint, and nothing runs.

tests/unit/formats/native has the reader's rules. Here is a mistake for each stage of a launch.
"""

import os
import re
import resource

import pytest

REPORT = re.compile(
    r"^(?P<file>\S+):(?P<line>\d+):\d+: error: (?P<message>.*)\n"
    r"(?P<source> *(?P=line) \| .*)\n"
    r"(?P<lead> *\| +)\^~*\n"
    r"hint: (?P<hint>.+)$",
    re.MULTILINE,
)


def refusals(project, **options):
    before = sorted(os.listdir(project.path))
    result = project.run(expect=2, **options)
    assert result.stdout == ""
    assert sorted(os.listdir(project.path)) == before
    reports = list(REPORT.finditer(result.stderr))
    assert len(reports) == result.stderr.count("error: "), result.stderr
    return reports


def from_caret(report):
    return report["source"][len(report["lead"]) :]


@pytest.mark.parametrize(
    ("line", "culprit", "words"),
    [
        ("cwd: {{dir}}", "{{", "quote"),
        ("retrys: 1", "retrys", "did you mean 'retries'"),
        ("params: {a: {glob: '*.none'}}", "'*.none", "matches no file"),
        ("setup: echo {{1 / 0}}", "", "zero"),
        ("inputs: '*.yaml'", "'*", "no patterns"),
        ("snapshot: ['*.none']", "[", "matches no file"),
    ],
)
def test_a_mistake_is_pointed_at_and_explained(project, line, culprit, words):
    project.campaign(f"run: touch ran\n{line}\n")
    (report,) = refusals(project)
    assert (report["file"], report["line"]) == ("c.yaml", "2")
    assert from_caret(report).startswith(culprit)
    assert words in report["message"] + report["hint"]


def test_a_mistake_in_the_last_task_keeps_the_first_from_running(project):
    project.campaign("params: {n: [2, 1, 0]}\nrun: touch {{2 // n}}")
    (report,) = refusals(project)
    assert "n=0" in report["message"]


def test_a_mistake_in_a_followers_command_is_found_before_anything_trains(project):
    project.campaign("""
        steps:
          train: {run: touch ran}
          judge:
            follow: {step: train, files: '*'}
            run: echo {{flie}}
    """)
    (report,) = refusals(project)
    assert "did you mean 'file'" in report["hint"]


def test_a_warning_is_shown_and_stops_nothing(project):
    project.campaign("params: {n: [1, 2, 1]}\nrun: 'true'")
    assert "more than once" in project.run("--dry-run").stderr
    assert "more than once" in project.run().stderr
    assert project.counts() == {"done": 2}


@pytest.mark.parametrize(
    ("item", "advice"),
    [("work.sh", "'./work.sh'"), ("./work.sh", "chmod +x"), ("sh work.sh", "run: |")],
)
def test_a_program_that_cannot_be_started_gets_the_hint_that_fits(project, item, advice):
    project.write("work.sh", "true")
    project.campaign(f"run: [{item}]")
    (report,) = refusals(project)
    assert advice in report["hint"]


@pytest.mark.parametrize("text", ["just words", "- run: a", "run: 'unclosed"])
def test_a_file_that_is_no_campaign_is_refused_with_a_place(project, text):
    project.campaign(text)
    assert len(refusals(project)) == 1


@pytest.mark.parametrize("content", [b"", b"# nothing\n", b"\x7fELF\x02\x01\0\0\0\xff" * 50])
def test_an_empty_or_binary_file_is_refused(project, content):
    (project.path / "c.yaml").write_bytes(content)
    assert "c.yaml" in project.run(expect=2).stderr


BOMB = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
WIDE = "".join(f"  p{n}: [0, 1]\n" for n in range(80))


def limit_cpu_time():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("params: {n: {range: [0, 10000001]}}", "more than 10,000,000 tasks"),
        (f"params:\n{WIDE}", "more than 10,000,000 tasks"),
        ("repeats: 1000000000000", "more than 10,000,000 tasks"),
        (f"params:\n  a0: &a0 [x]\n{BOMB}", "alias"),
        ("params: " + "[" * 100_000, "nest"),
        ("setup: echo {{" + "(" * 100_000 + "1" + ")" * 100_000 + "}}", "nest"),
        ("setup: echo {{'a' * 10**12}}", "too"),
    ],
    ids=["range", "product", "repeats", "aliases", "lists", "brackets", "string"],
)
def test_absurdly_large_input_is_refused_without_being_worked_through(project, text, words):
    project.campaign(f"run: touch ran\n{text}")
    (report,) = refusals(project, preexec_fn=limit_cpu_time)
    assert words in report["message"]
    assert len(report[0]) < 1000
