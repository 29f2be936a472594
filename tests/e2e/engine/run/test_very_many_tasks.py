"""The first tasks of a large campaign start before the others are stored."""

import pytest
from harness import hold
from mishaps import crash, query, wait_for_lines

PARAMS = "params: {a: {range: 3}, b: {range: 50}, c: {range: 40}}\n"
HELD = f"run: echo {{{{a}}}} {{{{b}}}} {{{{c}}}} {{{{muster.task}}}} >>starts; {hold('all')}\n"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("run: echo {{ 1 // (a - 2 or b - 49) }} {{c}}", "by zero"),
        ("run: [echo, '{{ 1 // (a + b + c - 90) }}']", "by zero"),
        ("run: echo {{ 1 // (muster.task - 5999) }}", "by zero"),
        ("run: echo\nenv: {X: '{{ [0, 1][a] }}'}", "out of range"),
        ("run: echo\ncwd: 'in/{{a // 2}}/{{c // 39}}'", "'in/1/1' does not exist"),
        ('run: [\'{{ "echo" if a < 2 else "ohce" }}\']', "'ohce' was not found"),
        ("run: echo\ncpus: '{{ 9999 if a == 2 else 1 }}'", "can never start"),
    ],
)
def test_a_mistake_of_the_last_tasks_is_found_before_any_starts(project, setting, words):
    for folder in ("0/0", "0/1", "1/0"):
        project.write(f"in/{folder}/keep", "")
    project.campaign(PARAMS + setting)
    assert words in project.run(expect=2).stderr
    assert not (project.path / "runs").exists()


@pytest.mark.long
def test_a_late_task_may_start_first_and_all_are_stored_as_a_dry_run_has_them(project):
    project.campaign(PARAMS + HELD + "priority: '{{ int((a, b, c) == (2, 0, 0)) }}'")
    planned = project.planned()
    runner = project.start("run", "c.yaml", "-j", 1)
    wait_for_lines(project, "starts", 1)
    assert project.lines("starts") == ["2 0 0 4001"]
    stored = project.tasks()
    assert [(t["id"], t["argv"]) for t in stored] == [(t["id"], t["argv"]) for t in planned]
    crash(runner)
    assert query(
        project.path / "runs/c/.muster/state.db", "SELECT min(fingerprint != 0) FROM tasks"
    ) == [(1,)]
