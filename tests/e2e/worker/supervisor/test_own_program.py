"""Muster starts itself again, however it was started and whatever has become of its file."""

import re
import shutil
from pathlib import Path

import pytest
from harness import MUSTER, hold
from mishaps import exit_of, wait_for_lines

LOADER = re.search(r"/\S+/ld-[^/\s]+", Path("/proc/self/maps").read_text())[0]


@pytest.mark.parametrize(
    "prefix",
    [[], [LOADER], [LOADER, "--inhibit-cache", "--library-path", "/nowhere"]],
    ids=["directly", "loader", "loader-with-options"],
)
def test_a_supervisor_starts_after_the_program_has_been_replaced(project, prefix):
    project.program = shutil.copy(MUSTER, project.path)
    project.prefix = prefix
    project.campaign(f"""
        steps:
          first:
            run: echo $PPID >> first; {hold("first")}
          second:
            needs: first
            params: {{n: [1, 2]}}
            run: tr '\\0' ' ' < /proc/$PPID/cmdline > second.{{{{n}}}}; echo $PPID >> second
        """)
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "first", 1)
    project.write("newer", "not a program").replace(project.program)
    project.release("first")
    assert exit_of(runner) == 0
    assert len(set(project.lines("second"))) == 2
    for n in (1, 2):
        assert project.lines(f"second.{n}")[0].split()[: len(prefix)] == prefix


def test_a_loader_of_any_name_is_told_where_the_program_lies(project):
    """It needs that for $ORIGIN."""
    project.prefix = [shutil.copy(LOADER, project.path / "interpreter")]
    project.campaign("run: tr '\\0' '\\n' < /proc/$PPID/cmdline > words")
    project.run()
    assert project.lines("words")[1] == MUSTER
