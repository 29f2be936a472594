"""The examples that come with JUBE give what JUBE makes of them."""

import re
import shutil
import sqlite3

import pytest
from jube_runs import EXAMPLES, jube, needs_jube, outputs, real_jube

pytestmark = [
    needs_jube,
    pytest.mark.skipif(not EXAMPLES.is_dir(), reason="JUBE's examples are not installed"),
]

# Each example, with the file to run and its tags.
CASES = {
    **{
        name: (name, [])
        for name in [
            "cycle",
            "dependencies",
            "do_log",
            "environment",
            "files_and_sub",
            "hello_world",
            "iterations",
            "jobsystem",
            "parallel_workpackages",
            "parameter_dependencies",
            "parameter_update",
            "parameterspace",
            "result_creation",
            "result_database",
            "scripting_parameter",
            "scripting_pattern",
            "shared",
            "statistic",
        ]
    },
    "duplicate": ("duplicate", ["--tag", "few", "many"]),
    "include": ("main", []),
    "tagging": ("tagging", ["--tag", "eng"]),
    "yaml": ("hello_world", []),
}
# JUBE numbers the workpackages of these differently from run to run.
ANY_ORDER = {"parameter_dependencies"}


def prepare(project, example, side):
    folder = project.path / side
    shutil.copytree(EXAMPLES / example, folder)
    for file in folder.glob("parallel_workpackages.*"):
        file.write_text(file.read_text().replace("N=1000000", "N=10"))
    project.env["SCRATCH"] = project.env["WORK"] = str(folder / "scratch")
    return folder


def observe(folder, example, tables):
    found = outputs(folder / "bench_run/000000")
    found |= {job.parent.name: job.read_text() for job in folder.glob("scratch/*/job.run")}
    if example == "iterations":
        # The analysers' order, and which iteration stands for the others, are a matter of chance.
        tables = re.sub(r"(?m)^(\| +analyse \|.*?\|).*?(\|.*?\|).*?\|", r"\1\2", tables)
        tables = sorted(tables.splitlines())
    for database in folder.glob("*.dat"):
        tables += str(sqlite3.connect(database).execute("SELECT * FROM results").fetchall())
    markers = sorted(str(marker.relative_to(folder)) for marker in folder.glob("*/0*/0*/done"))
    return sorted(found.values()) if example in ANY_ORDER else found, tables, markers


def test_every_example_has_a_case():
    assert sorted(folder.name for folder in EXAMPLES.iterdir()) == sorted(CASES)


@pytest.mark.parametrize("example", CASES)
def test_an_example_gives_the_same_outputs_and_tables(project, example):
    stem, flags = CASES[example]
    project.write("bin/msub", '#!/bin/sh\nbash "$1"\n').chmod(0o755)
    project.env["PATH"] = f"{project.path / 'bin'}:{project.env['PATH']}"
    project.env["JUBE_EXEC_SHELL"] = "/bin/bash"
    forms = [file.name for file in sorted((EXAMPLES / example).glob(f"{stem}.*ml"))]

    def observe_with(command, side, form):
        folder = prepare(project, example, side)
        said = command(project, "run", form, "-r", "--hide-animation", *flags, cwd=folder)
        return observe(folder, example, said)

    expected = observe_with(real_jube, "theirs", forms[0])
    assert expected[0]
    assert observe_with(jube, "ours", forms[0]) == expected
    for form in forms[1:]:
        found, _, markers = observe_with(jube, "other_form", form)
        assert (found, markers) == (expected[0], expected[2])
