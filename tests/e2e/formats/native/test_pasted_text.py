"""Pasted text that is valid YAML, but does not mean what it seems to."""

import pytest


def messages(project, text, expect=0):
    project.campaign(text if "run:" in text else f"{text}\nrun: echo")
    return project.run("--dry-run", expect=expect).stderr


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("run: printf '\\n' \\\n  --lr 1", "1:18"),
        ("run: > # \\\n  echo \\\n  --lr 1", "2:8"),
        ("run: 'echo \\\n  --lr 1'", "1:12"),
        ("steps:\n  a:\n    run: echo\n    setup:\n    - echo \\\n      a", "5:12"),
    ],
)
def test_a_continuation_that_yaml_would_join_is_refused(project, text, place):
    message = messages(project, text, expect=2)
    assert f"c.yaml:{place}: error: YAML joins these lines" in message
    assert ": |'" in message


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("run: >\n  echo\n    --lr 1", 3, "indented deeper"),
        ("run: |\n  echo \\ \n    --lr 1", 2, "a blank follows"),
        ("run: echo\u00a0a", 1, "no-break space"),
        ("run: |\n  echo 'a'\n  echo \u2013lr 1", 3, "a dash"),
        ("run: [echo, \u2014lr]", 1, "a dash"),
        ("params:\n  lr: [0.1\uff0c0.01]", 2, "full-width comma"),
        ("params:\n  lr: [0.1 0.01]", 2, "[0.1, 0.01]"),
        ("params:\n  lr: {values: [1, 0.1 0.01]}", 2, "needs commas"),
        ("params:\n  lr: 0.1, 0.01", 2, "[0.1, 0.01]"),
        ("params:\n  lr: [1e\u22123]", 2, "minus"),
        ("params:\n  m: [a\u200b, b]", 2, "zero-width space"),
        ("params:\n  m: [\u201ca\u201d, b]", 2, "curly quote"),
        ("metrics:\n  loss: \u2018loss=(\\S+)\u2019", 2, "curly quote"),
    ],
)
def test_what_is_probably_not_meant_gives_a_warning(project, text, line, words):
    message = messages(project, text)
    assert message.startswith(f"c.yaml:{line}:")
    assert message.count("warning: ") - message.count("nothing uses it") == 1
    assert words in message
    assert "hint: " in message


@pytest.mark.parametrize(
    "text",
    [
        "run: |\n  echo \\\n    --lr 1",
        "run: >\n  echo \\\n    --lr 1 \\\n    --wd 2",
        "run: >\n  echo\n  --lr a\\ b \\\\\n  c",
        "run: >\n  for n in 1 2; do\n    echo a\n    echo b\n  done",
        'run: "echo \\\n  --lr 1"',
        "run: |\n  echo '\u2013a' \"\u201cb\u201d\" # \u2013c\n  cat <<E\n  \u00a0\n  E",
        "params: {a: ['0.1 0.01'], b: '1, 2', c: ['\u201ca\u00a0'], run: a \\ b}\nrun: echo",
        "params:\n  devices: 0,1\n  layers: [64 64, 128 128]\n  flags: [--lr 1]\n"
        "env: {L: '{{layers}}'}",
        "params:\n  a: it\u2019s 1990\u20132000 \u2013 or so\n  b: \u4f60\u597d\uff0c\u4e16\u754c",
    ],
)
def test_ordinary_and_quoted_text_gives_none(project, text):
    assert "warning" not in messages(project, text)
