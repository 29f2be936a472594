"""Whatever a value holds, it reaches the program unchanged and does nothing on the way."""

import json
import os
from pathlib import Path

import pytest

VALUES = [
    *["a b", " edge ", "it's", 'say "hi"', "$(rm x)", "`rm x`", "'; rm x; '", '"; rm x; "'],
    *["../x", "../../../x", "/", ".", "..", "a/b", "a_b", "A B", "-n", "*", "~", "{a,b}", "#", "!"],
    *["", "\n", "two\nlines", "a\nEOF\nrm x", "\t", "\r", "\\", "\\n", "$HOME", "%s", "\x1b[31m"],
    *["数" * 300, "数" * 299 + "据", "🙂"],
]

SAVE = '> "$MUSTER_DIR/got"'


def received(project, **settings):
    """Runs a task for each value, and gives what each has saved."""
    project.write("x", "")
    project.write("save", f"#!/bin/bash\nprintf '<%s>' \"$@\" {SAVE}\n").chmod(0o755)
    project.campaign(json.dumps({"params": {"v": VALUES}, **settings}, ensure_ascii=False))
    project.run()
    assert (project.path / "x").exists()
    return [Path(task["dir"], "got").read_bytes().decode() for task in project.tasks()]


@pytest.mark.parametrize(
    ("run", "shape"),
    [
        ("./save {{v}}", "<@>"),
        ("./save '{{v}}'", "<@>"),
        ('./save "{{v}}"', "<@>"),
        ("./save $'\\t{{v}}'", "<\t@>"),
        ("./save --a={{v}}'-{{v}}-'\"{{v}}\"", "<--a=@-@-@>"),
        ('A={{v}}; ./save "$A"', "<@>"),
        ('A=a; ./save "$A{{v}}"', "<a@>"),
        ('./save "$(printf %s. {{v}})"', "<@.>"),
        ('./save "$(printf %s. "{{v}}" \'{{v}}\')"', "<@.@.>"),
        ('./save "`printf %s. {{v}}`"', "<@.>"),
        ("# it's {{v}}\n./save {{v}}", "<@>"),
        ("./save {{[v, v]}}", "<@><@>"),
        (f"cat <<< {{{{v}}}} {SAVE}", "@\n"),
        (f"cat <<EOF {SAVE}\n{{{{v}}}}\nEOF", "@\n"),
        (f"cat <<'EOF' {SAVE}\n{{{{v}}}}\nEOF", "@\n"),
        (f"cat <<-EOF {SAVE}\n\t{{{{v}}}}\n\tEOF", "@\n"),
        (["./save", "{{v}}", "a{{v}}"], "<@><a@>"),
        (["./save", "{{[v, v]}}"], "<@><@>"),
    ],
    ids=str,
)
def test_a_value_arrives_byte_for_byte(project, run, shape):
    assert received(project, run=run) == [shape.replace("@", value) for value in VALUES]


@pytest.mark.parametrize(
    "settings", [{"env": {"A": "{{v}}"}}, {"setup": "A={{v}}"}], ids=["env", "setup"]
)
def test_a_value_arrives_through_a_variable(project, settings):
    assert received(project, run='./save "$A"', **settings) == [f"<{value}>" for value in VALUES]


def test_every_task_has_a_folder_of_its_own_inside_the_run(project):
    received(project, run="./save")
    folders = [Path(task["dir"]).resolve() for task in project.tasks()]
    assert len({str(folder).lower() for folder in folders}) == len(VALUES)
    assert {folder.parent for folder in folders} == {project.path / "runs/c/main"}


def test_a_file_name_that_is_not_utf_8_arrives_too(project):
    project.write(os.fsdecode(b"data/caf\xe9"), "found")
    project.campaign("params: {path: {glob: data/*}}\nrun: cat {{path}}")
    project.run()
    assert project.muster("logs", "--stdout").stdout == "found"


def test_only_raw_is_spliced_in_as_shell_text(project):
    project.campaign("""
        params: {flags: "-a 'b c'"}
        run: printf '<%s>' {{flags}} {{raw(flags)}} {{ '{{' }}x}}
    """)
    project.run()
    assert project.muster("logs", "--stdout").stdout == "<-a 'b c'><-a><b c><{{x}}>"
