"""A mistake in a campaign is shown with its place and a hint, and nothing runs."""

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
        ("retrys: 1", "retrys", "did you mean 'retries'"),
        ("run: again", "run", "line 1"),
        ("time: 90", "90", "90s"),
        ("time: 2 parsecs", "2 parsecs", "2h"),
        ("memory: 4X", "4X", "G"),
        ("cpus: 0.5", "0.5", "whole number"),
        ("exclusive: maybe", "maybe", "true or false"),
        ("repeats: 0", "0", "the least is 1"),
        ("needs: nobody", "nobody", "step"),
        ("over: [nothing]", "nothing", "parameter"),
        ("where: lr > 1", "lr", "unknown name"),
        ("setup: echo {{1 +}}", "+", "expected a value"),
        ("setup: echo {{len(1)}}", "len", "needs a string"),
        ("timeout: 1h", "timeout", "did you mean 'time'"),
        ("params: {m: {depth: 3}}", "depth", "[{depth: ...}]"),
        ("params: {m: [big], n: '{{m == big}}'}", "big}}", "needs quotes"),
        ("inputs: '*.yaml'", "'*", "no patterns"),
        ("snapshot: []", "[]", "lists nothing"),
        ("setup: echo {{dir", "{{", "}}"),
        ("setup: echo {{1 / 0}}", "", "zero"),
        ("setup: echo {{port}}", "port", "ports: 1"),
        ("cwd: {{dir}}", "{{", "quote"),
        ("env: {1A: b}", "1A", "variable"),
        ("env: [A=b]", "[", "must be a map"),
        ("metrics: {m: 'a(b'}", "", "parenthes"),
        ("metrics: {m: {file: x}}", "m:", "'pattern' or 'json'"),
        ("metrics: {m: {json: m, reduce: maen}}", "maen", "did you mean 'mean'"),
        ("params: {a: {glob: '*.none'}}", "'*.none", "matches no file"),
        ("params: {a: {csv: none.csv}}", "none.csv", "cannot read"),
        ("params: {a: {rnage: [0, 3]}}", "rnage", "did you mean 'range'"),
        ("params: {a: {range: [0, 3, 0]}}", "0]", "stride"),
        ("params: {a: {range: [3, 3]}}", "3]", "empty"),
        ("params: {a: []}", "[]", "no values"),
        ("params: {dir: [1]}", "dir", "built-in"),
        ("params: {a: '{{b}}', b: '{{a}}'}", "", "a -> b"),
        ("snapshot: ['*.none']", "[", "matches no file"),
    ],
)
def test_a_mistake_is_pointed_at_and_explained(project, line, culprit, words):
    project.campaign(f"run: touch ran\n{line}\n")
    (report,) = refusals(project)
    assert (report["file"], report["line"]) == ("c.yaml", "2")
    assert from_caret(report).startswith(culprit)
    assert words in report["message"] + report["hint"]


def test_all_mistakes_are_shown_at_once_in_the_files_order(project):
    project.campaign("""
        params:
          config: {glob: "configs/*.yaml"}
          lr: [0.1, 0.01]
        steps:
          train:
            needs: test
            run: python train.py {{rl}}
            memroy: 4G
            time: 90
            metrics: {loss: 'loss=(\\S+'}
          test:
            needs: train
            run: {{lr}} --fast
    """)
    reports = refusals(project)
    (cycle,) = [report for report in reports if "train -> test" in report[0]]
    assert cycle["line"] in ("6", "12")
    assert [int(report["line"]) for report in reports if report is not cycle] == [
        2,
        7,
        8,
        9,
        10,
        13,
    ]


def test_a_mistake_that_many_tasks_share_is_shown_once(project):
    project.campaign("params: {n: {range: [0, 50]}}\nrun: echo {{n + 'a'}}")
    assert len(refusals(project)) == 1


def test_a_mistake_in_the_last_task_keeps_the_first_from_running(project):
    project.campaign("params: {n: [2, 1, 0]}\nrun: touch {{2 // n}}")
    (report,) = refusals(project)
    assert "n=0" in report["message"]


@pytest.mark.parametrize(
    ("item", "advice"),
    [("work.sh", "'./work.sh'"), ("./work.sh", "chmod +x"), ("sh work.sh", "run: |")],
)
def test_a_program_that_cannot_be_started_gets_the_hint_that_fits(project, item, advice):
    project.write("work.sh", "true")
    project.campaign(f"run: [{item}]")
    (report,) = refusals(project)
    assert advice in report["hint"]


def test_text_in_an_encoding_that_could_only_be_guessed_is_refused(project):
    (project.path / "c.yaml").write_bytes(b"run: echo caf\xe9")
    (report,) = refusals(project)
    assert "UTF-8" in report["hint"]


def test_a_mistake_in_a_csv_file_is_shown_in_that_file(project):
    project.write("trials.csv", "lr,wd\n1,2\n3,4,5\n")
    project.campaign("params: {trial: {csv: trials.csv}}\nrun: echo {{trial.lr}}")
    (report,) = refusals(project)
    assert (report["file"], report["line"]) == ("trials.csv", "3")


@pytest.mark.parametrize(
    "text",
    [
        "just words",
        "- run: a",
        "run: 'unclosed",
        "run: echo a: b",
        "steps:\n\ta: {run: b}",
        "run: *nowhere",
        "run: a\n---\nrun: b",
        'run: a\nmetrics: {m: "(\\S+)"}',
    ],
)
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
