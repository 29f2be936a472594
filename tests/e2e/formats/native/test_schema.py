"""The JSON Schema for editors says what the reader of campaigns does."""

import json
import re

import pytest
from harness import REPOSITORY

jsonschema = pytest.importorskip("jsonschema")
yaml = pytest.importorskip("yaml")

SCHEMA = json.loads((REPOSITORY / "packaging/campaign.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
STEP = SCHEMA["definitions"]["step"]
UNKNOWN = "qqqqqqqqqq"

RIGHT = [
    "run: [echo, 1, true]",
    "{run: x, params: {a.b: [1]}, stall: 20m, max_failures: 3, memory: '{{attempt}}G'}",
    "{run: x, name: n, cpus: 2, memory: 1G, time: 1-12:00:00, retries: 0, priority: -1, ports: 2}",
    "{run: x, params: {n: [1]}, cpus: '{{n}}', time: '{{n}}h', exclusive: '{{ n > 1 }}'}",
    "{run: x, gpus: 1/2, exclusive: yes, repeats: 2, max_parallel: '3', nodes: 1, ranks: 2}",
    "{run: x, params: {n: [1]}, gpus: 1, gpu_memory: auto, gpu_memory_by: n, where: [n > 0]}",
    "{run: x, params: {a: 1, b: [{c: 1}], d: {range: 2}, e: {values: [1], was: 1}, f: {glob: c*}}}",
    "{run: x, params: {a: {uniform: [0, 1]}, b: {log_uniform: [1e-3, 1]}}, samples: 2}",
    "{run: x, env: {A: 1, B: }, cwd: ., setup: [a, b], inputs: c.yaml, snapshot: false}",
    "{run: x, image: i, mounts: [/tmp], slurm: {p: gpu, requeue: }, htcondor: {+Project: 1}}",
    "{run: x, ray: {setup: [a], resources: a=1 b=2, labels: a=b, node: 10.0.0.5}}",
    "{run: x, metrics: {a: b, c: {json: d, file: e, reduce: max, unit: s, goal: max}}}",
    "{run: x, metrics: {a: b, c: {formula: 2 * a}}, results: {sort: -a, plots: [a, {curve: a}]}}",
    "{run: x, params: {n: [1, 2]}, results: {derive: {d: 1 / n}, scaling: {over: n, weak: true}}}",
    "{run: x, params: {n: [1, 2]}, results: {pivot: n, bold: row, decimals: 2}}",
    "{run: x, checkpoint: {signal: USR2, grace: 1m, exit_code: 9}}",
    "{run: x, metrics: {m: b}, stop: {metric: m, goal: min, halving: {first: 1, factor: 2}}}",
    "{cpus: 1, checkpoint: true, steps: {a: {run: x}, b: {run: x, needs: {a: ended}, over: []}}}",
    "steps: {a: {run: x}, b: {run: x, follow: {step: a, files: f, only: latest, settle: 1s}}}",
    "steps: {a: {run: x, metrics: {m: b}}, b: {run: x, needs: [a], pick: {metric: m, goal: max}}}",
    "steps: {a: {run: x, repeats: 2}, b: {run: x, needs: a, pick: {metric: m, goal: max, top: 2}}}",
    *(
        f"{{run: x, samples: 2, {settings}}}"
        for settings in [
            "params: {a: {int_uniform: [1, 9], step: 2}, b: {normal: [0, 1], round: 2}}",
            "params: {a: {choice: [1, 2], weights: [1, 2]}, b: {beta: [1, 2], when: a > 1}}",
            "params: {a: {int_log_uniform: [1, 9]}}, search: {method: random}",
            "params: {a: {choice: [1, 2]}}, search: {metric: m, goal: min, start: [{a: 2}]}",
            "params: {a: {choice: [1, 2]}, s: [1]}, search: {metric: m, goal: min, seeds: s}",
        ]
    ),
]

WRONG = [
    "name: n",
    "run: []",
    "{run: x, max_failures: 0}",
    "steps: {a: {run: x, max_failures: 1}}",
    "run: {a: b}",
    "steps: {}",
    "steps: {a: {cpus: 1}}",
    "steps: {a: {run: x, name: n}}",
    "steps: {a: {run: x}, b: {run: x, needs: {a: soon}}}",
    "steps: {a: {run: x}, b: {run: x, follow: {step: a}}}",
    *(
        f"{{run: x, {setting}}}"
        for setting in [
            "cpu: 1",
            "ray: {partition: gpu}",
            "cpus: 0",
            "cpus: 1.5",
            "cpus: many",
            "gpus: -1",
            "time: 60",
            "retries: -1",
            "exclusive: maybe",
            "env: [A]",
            "env: {MUSTER_DIR: a}",
            "results: {plots: [{x: seconds}]}",
            "results: {goals: {seconds: low}}",
            "results: {bold: best}",
            "results: {decimals: -1}",
            "params: {a: [1], b: [2]}, results: {pivot: [a, b]}",
            "params: {a: []}",
            "params: {a: {range: [1, 2, 3, 4]}}",
            "params: {a: {range: 2, glob: b}}",
            "params: {a: {was: 1}}",
            "samples: 2, params: {a: {choice: []}}",
            "samples: 2, params: {a: {normal: [1]}}",
            "samples: 2, params: {a: {choice: [1, 2]}}, search: {metric: m}",
            "samples: 2, params: {a: {choice: [1, 2]}}, search: {method: guess}",
            "metrics: {m: {unit: s}}",
            "metrics: {m: {pattern: a, json: b}}",
            "metrics: {m: {pattern: a, reduce: most}}",
            "metrics: {m: a}, stop: {metric: m, goal: min}",
            "metrics: {m: a}, stop: {metric: m, goal: low, patience: 1}",
        ]
    ),
]


def keys_of(schema):
    """Of the map that it describes, perhaps as one of several forms."""
    return next(
        form["properties"] for form in [schema, *schema.get("anyOf", [])] if "properties" in form
    )


def inner(*path):
    schema = STEP
    for key in path:
        schema = keys_of(schema)[key]
    return schema


# A campaign with a hole for a key, and the part of the schema that lists the keys for that hole.
PLACES = {
    "{run: x, KEY: 1}": SCHEMA,
    "steps: {a: {run: x, KEY: 1}}": STEP,
    "{run: x, params: {a: {was: 1, KEY: 1}}}": SCHEMA["definitions"]["parameter"],
    "{run: x, metrics: {m: {KEY: 1}}}": SCHEMA["definitions"]["metric"],
    "{run: x, follow: {KEY: 1}}": inner("follow"),
    "{run: x, pick: {KEY: 1}}": inner("pick"),
    "{run: x, stop: {KEY: 1}}": inner("stop"),
    "{run: x, stop: {halving: {KEY: 1}}}": inner("stop", "halving"),
    "{run: x, checkpoint: {KEY: 1}}": inner("checkpoint"),
    "{run: x, search: {KEY: 1}}": SCHEMA["definitions"]["search"],
    "{run: x, results: {KEY: 1}}": SCHEMA["definitions"]["results"],
    "{run: x, results: {plots: [{KEY: 1}]}}": SCHEMA["definitions"]["plot"],
    "{run: x, results: {scaling: {KEY: 1}}}": SCHEMA["definitions"]["scaling"],
}


def complaints(project, text):
    project.campaign(text)
    return project.run("--dry-run", expect=None).stderr


def test_the_schema_is_one():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def keys_of_reader(project, place):
    """For a key that is like no other, the reader lists those that it knows."""
    message = complaints(project, place.replace("KEY", UNKNOWN))
    listed = re.search(f"'{UNKNOWN}'.*?the choices are: ([^\n]*)", message, re.DOTALL)[1].split(
        ", "
    )
    if listed[-1] != "...":
        return set(listed)
    # It has cut the list short. So it is asked about each word in its sources, some at a time.
    paths = [*REPOSITORY.glob("src/formats/native/*.cpp"), *REPOSITORY.glob("src/places/*/*.h")]
    sources = "".join(path.read_text() for path in paths)
    words = sorted(set(re.findall(r'"([a-z_]+)"', sources)) - {"run"})
    known = {"run"}
    for some in (words[start : start + 8] for start in range(0, len(words), 8)):
        message = complaints(project, place.replace("KEY", ": 1, ".join(some)))
        known |= {word for word in some if f"unknown setting '{word}'" not in message}
    return known


@pytest.mark.parametrize("place", PLACES)
def test_the_schema_has_exactly_the_readers_keys(project, place):
    assert set(keys_of(PLACES[place])) == keys_of_reader(project, place)


def test_both_allow_the_same_keys_above_steps(project):
    for key in STEP["properties"]:
        text = f"{{{key}: 1, steps: {{a: {{run: x}}}}}}"
        errors = VALIDATOR.iter_errors(yaml.safe_load(text))
        is_refused = any("propertyNames" in error.schema_path for error in errors)
        assert is_refused == ("belongs to a step" in complaints(project, text)), key


@pytest.mark.parametrize("text", RIGHT + WRONG)
def test_both_give_the_same_verdict(project, text):
    project.campaign(text)
    project.run("--dry-run", expect=0 if text in RIGHT else 2)
    assert VALIDATOR.is_valid(yaml.safe_load(text)) == (text in RIGHT)


def test_the_examples_and_the_manuals_campaigns_fit():
    files = [REPOSITORY / "packaging/starter.yaml", *REPOSITORY.glob("examples/*/campaign.yaml")]
    texts = [path.read_text() for path in files]
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        blocks = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        texts += [block for block in blocks if re.search(r"(?m)^(steps:|run: )", block)]
    assert len(texts) >= 8
    for text in texts:
        VALIDATOR.validate(yaml.safe_load(text))
