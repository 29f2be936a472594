"""Random definitions give the same folders, outputs and tables as under JUBE.

JUBE_DEFINITIONS=500 tries that many.
"""

import json
import os
import random

import pytest
from harness import rounds
from jube_runs import jube, needs_jube, outputs, real_jube

pytestmark = needs_jube
MOST_WORKPACKAGES = 24


class Generator:
    """Each step uses one new set, since JUBE's order across sets is a matter of chance."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.sets = []
        self.steps = []
        self.count = 0

    def chance(self, share):
        return self.random.random() < share

    def number(self, numbers):
        pick = self.random.choice
        options = [
            {"_": str(self.random.randint(1, 12))},
            {"_": pick(["1,2", "10, 9", "3,4,5"])},
            {"_": "7;8", "separator": ";"},
            {"_": "','.join(str(2**i) for i in range(2))", "mode": "python"},
            {"_": "$jube_wp_id"},
            {"_": "$jube_wp_iteration + 1", "mode": "python"},
        ]
        if numbers:
            a, b = pick(numbers), pick(numbers)
            options += [
                {"_": f"${a}"},
                {"_": f"${a},20"},
                {"_": f"${a} {pick(['+', '*', '-'])} ${{{b}}}", "mode": "python"},
                {"_": f"[3, 5][${a} > ${b}]", "mode": "python"},
                {"_": f"printf %s $((${a} + 1))", "mode": "shell"},
            ]
        return {**pick(options), "type": pick(["int", "int", "float", "string"])}

    def word(self, names):
        pick = self.random.choice
        a, b = pick(names), pick(names)
        return pick(
            [
                {"_": f"${{{a}}}_x ${a}_x"},
                {"_": f"$${a}-$$${b}"},
                {"_": f"$p{self.count + 2}/$unknown/${b}"},
                {"_": f"<${a}>", "export": True},
                {"_": f'"${a}".upper() + str(len("${b}"))', "mode": "python"},
                {"_": "$jube_step_name.$jube_wp_id", "update_mode": pick(["step", "use"])},
                {"_": pick(["a,b", "a,", "x y"])},
                {"_": "tagged", "tag": pick(["t", "!t", "t+u", "u|t", "!(t+!u)"])},
            ]
        )

    def add_step(self, numbers):
        parameters = []
        for _ in range(self.random.randint(1, 4)):
            self.count += 1
            name = f"p{self.count}"
            is_number = not numbers or self.chance(0.55)
            parameter = self.number(numbers) if is_number else self.word(numbers)
            parameters.append({"name": name, **parameter})
            if is_number and "jube_wp" not in parameter["_"]:
                numbers = [*numbers, name]
        self.random.shuffle(parameters)
        self.sets.append({"name": f"set{len(self.sets)}", "parameter": parameters})
        everything = " ".join(f"$p{i + 1}" for i in range(self.count))
        values = " ".join(f"v=${name}" for name in numbers)
        step = {
            "name": f"s{len(self.steps)}",
            "use": [self.sets[-1]["name"]],
            "do": [f"echo '{everything}' $$p{self.count}", f"echo {values} v=0.$jube_wp_id"],
        }
        if self.chance(0.2):
            step["iterations"] = 2
        if self.chance(0.2):
            step["cycles"] = 2
            step["do"].append({"_": "echo c$jube_wp_cycle", "active": "$jube_wp_cycle == 1"})
        if numbers and self.chance(0.2):
            step["active"] = f"${self.random.choice(numbers)} != 2"
        if numbers and self.chance(0.3):
            step["suffix"] = f"n${self.random.choice(numbers)}"
        self.steps.append(step)
        return numbers

    def definition(self):
        numbers = self.add_step([])
        for _ in range(self.random.randint(0, 2)):
            parent = self.steps[-1]
            numbers = self.add_step(numbers)
            self.steps[-1]["depend"] = parent["name"]
        statistics = ["first", "last", "min", "max", "sum", "sum2", "avg", "std", "cnt"]
        columns = [*numbers, "v", "twice", *(f"v_{s}" for s in self.random.sample(statistics, 4))]
        table = {
            "name": "t",
            "style": self.random.choice(["csv", "pretty", "aligned"]),
            "transpose": self.chance(0.2),
            "sort": ",".join([*self.random.sample(numbers, min(2, len(numbers))), "jube_wp_id"]),
            "column": [*columns, {"_": "v_avg", "format": ".2f"}],
        }
        patterns = [
            {"name": "v", "type": self.random.choice(["int", "float"]), "_": " v=$jube_pat_fp"},
            {"name": "twice", "type": "float", "mode": "python", "_": "$v_last * 2"},
        ]
        self.steps[-1]["do"].append("echo ' v=3'")
        analyse = {"step": self.steps[-1]["name"], "file": "stdout"}
        return {
            "name": "b",
            "outpath": "out",
            "parameterset": self.sets,
            "step": self.steps,
            "patternset": {"name": "patterns", "pattern": patterns},
            "analyser": {"name": "a", "reduce": False, "use": "patterns", "analyse": analyse},
            "result": {"use": "a", "table": table},
        }


@pytest.mark.parametrize("seed", range(int(os.environ.get("JUBE_DEFINITIONS", rounds(3, 8)))))
def test_a_random_definition_agrees_with_jube(project, seed):
    tags = ["t", "u"][: seed % 3]
    for attempt in range(100):
        text = json.dumps(Generator(f"{seed}.{attempt}").definition(), indent=1)
        project.write("ours/b.yaml", text)
        flags = [f"--tag={tag}" for tag in tags]
        planned = project.muster("run", "ours/b.yaml", "--dry-run", "--json", *flags)
        if 0 < len(json.loads(planned.stdout)["tasks"]) <= MOST_WORKPACKAGES:
            break
    project.write("theirs/b.yaml", text)

    def observe(command, side):
        flags = ["-r", "--hide-animation", *(["--tag", *tags] if tags else [])]
        said = command(project, "run", "b.yaml", *flags, cwd=project.path / side)
        return outputs(project.path / side / "out/000000"), said.rstrip("\n")

    assert observe(jube, "ours") == observe(real_jube, "theirs")
