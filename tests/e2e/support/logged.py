"""What the tests of logged metrics share."""

import json
import math
import textwrap
from pathlib import Path

SUPPORT = Path(__file__).parent
PRELUDE = f"""
import json, os, sys, time
sys.dont_write_bytecode = True
sys.path.insert(0, {str(SUPPORT)!r})
from pathlib import Path
from log_writers import EventFile, WandbFile

DIR, ATTEMPT = Path(os.environ.get("MUSTER_DIR", ".")), int(os.environ.get("MUSTER_ATTEMPT", 0))

def append(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        file.write(text)

def wait_for(*paths):
    while not all(map(os.path.exists, paths)):
        time.sleep(0.01)

def wait_until_shared():
    claims = DIR.parents[1] / ".muster/logs"
    while not any("shared" in path.read_text() for path in claims.glob("*")):
        time.sleep(0.01)

def wait_until_watched():
    EventFile(f"probe{{os.getpid()}}").add("probe", 1, 1)
    wait_for(DIR / f".logs/{{ATTEMPT}}/cwd/probe{{os.getpid()}}")

def copy_of(path):
    try:
        return next(DIR.glob(f".logs/{{ATTEMPT}}/**/{{Path(path).name}}")).read_bytes().decode()
    except (StopIteration, FileNotFoundError):
        return None

def append_until_copied(path, line_at):
    # A file that is open only for moments is told by its later openings, and one is not proof.
    step = copied = 0
    while copied < 3:
        append(path, line_at(step))
        time.sleep(0.01)
        while (copy := copy_of(path)) is not None and not copy.endswith(line_at(step)):
            time.sleep(0.01)
        copied = 0 if copy is None else copied + 1
        step += 1
    return step
"""


def program(project, text, name="train.py"):
    project.write(name, PRELUDE + textwrap.dedent(text))


def curves(project, *args):
    """By the task's id and the metric: a list of (x, value)."""
    found = {}
    for row in json.loads(project.muster("results", "--curves", "--json", *args).stdout):
        found.setdefault(row["id"], {}).setdefault(row["metric"], []).append(
            (row["x"], float(row["value"]))
        )
    return found


def metrics(project, *args):
    return [task["metrics"] for task in project.tasks(*args)]


def assert_same_series(found, expected, tolerance=0):
    """Both have a list of (x, value) for each name."""
    assert sorted(found) == sorted(expected)
    for name, points in expected.items():
        assert [x for x, _ in found[name]] == [x for x, _ in points], name
        for (x, ours), (_, theirs) in zip(found[name], points):
            theirs = float(theirs)
            is_same = (
                math.isclose(ours, theirs, rel_tol=tolerance)
                or math.isnan(ours)
                and math.isnan(theirs)
            )
            assert is_same, f"{name} at {x}: {ours}, not {theirs}"
