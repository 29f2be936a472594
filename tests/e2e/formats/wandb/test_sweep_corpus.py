"""Public sweep files give what W&B's own library makes of them."""

import json
import re

import pytest
from harness import REPOSITORY
from sweeps import dry_run

CORPUS = REPOSITORY.parent / "shared/corpus/wandb"
ANSWERS = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}
DRAWS = 1000

pytestmark = pytest.mark.skipif(not ANSWERS, reason="../shared/corpus is absent")


def flattened(config, prefix=""):
    flat = {}
    for name, value in config.items():
        is_group = isinstance(value, dict)
        flat |= flattened(value, f"{prefix}{name}.") if is_group else {prefix + name: value}
    return flat


def configs_of(project, name, *args):
    """With a command that shows the values, and with plain draws in place of a search."""
    text = re.sub(r"(?m)^command:.*\n(^[-# \t].*\n?|^\n)*", "", (CORPUS / name).read_text())
    text = re.sub(
        r"(?m)^(method: *\W?)bayes|^ +target:.*", lambda m: m[1] and m[1] + "random", text
    )
    project.write("shown.yaml", text + "\ncommand: [echo, '${args_json}']\n")
    tasks = dry_run(project, *args, file="shown.yaml")
    return [flattened(json.loads(task["argv"][1])) for task in tasks]


@pytest.mark.parametrize("name", ANSWERS)
def test_the_unchanged_file_runs_or_says_what_to_add(project, name):
    (project.path / name).write_bytes((CORPUS / name).read_bytes())
    text, answer = (CORPUS / name).read_text(), ANSWERS[name]
    lacks_program = not answer["program"] and not re.search("(?m)^command:", text)
    result = project.muster("run", name, "--dry-run", "--samples", 3, expect=2 * lacks_program)
    assert ("'program: train.py'" in result.stderr) == lacks_program
    if answer["method"] != "grid" and "run_cap" not in text:
        assert "--samples" in project.muster("run", name, "--dry-run", expect=2).stderr


@pytest.mark.parametrize("name", [name for name in ANSWERS if "points" in ANSWERS[name]])
def test_a_grid_has_the_same_points_in_the_same_order(project, name):
    configs = configs_of(project, name, "--samples", 100_000)
    assert len(configs) == ANSWERS[name]["points"]
    assert json.dumps(configs[:3]) == json.dumps(ANSWERS[name]["first"])


@pytest.mark.parametrize("name", [name for name in ANSWERS if "draws" in ANSWERS[name]])
def test_draws_have_the_same_values_and_quantiles(project, name):
    configs = configs_of(project, name, "--samples", DRAWS)
    # The library marks where a name is nested.
    draws = {re.sub(r"wbnest\[\w+\]\.", "", key): a for key, a in ANSWERS[name]["draws"].items()}
    assert set(configs[0]) == set(draws)
    for parameter, answer in draws.items():
        values = [config[parameter] for config in configs]
        if "values" in answer:
            assert set(map(repr, values)) == set(map(repr, answer["values"])), parameter
            continue
        for quarter, quantile in enumerate(answer["quantiles"]):
            slack = 1e-5 * abs(quantile)
            below = sum(value < quantile - slack for value in values) / len(values)
            up_to = sum(value <= quantile + slack for value in values) / len(values)
            leeway = 0.06 if 0 < quarter < 4 else 0
            assert below - leeway <= quarter / 4 <= up_to + leeway, (parameter, quantile)
