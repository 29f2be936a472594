"""Real definitions expand as JUBE 2.7.1 expands them."""

import json
import shutil

import pytest
from jube_runs import CORPUS, needs_corpus

pytestmark = needs_corpus
CASES = sorted(file.parent.name for file in CORPUS.glob("jube/*/expected.json"))


def canonical(step, iteration, parameters):
    return step, int(iteration), sorted(parameters.items())


@pytest.mark.parametrize("case", CASES)
def test_a_real_definition_expands_as_expected(project, case):
    folder = shutil.copytree(CORPUS / "jube" / case, project.path / case)
    expected = json.loads((folder / "expected.json").read_text())
    before = sorted(folder.rglob("*"))
    env = {"JUBE_INCLUDE_PATH": str(CORPUS / "jube/platform"), **expected.get("environment", {})}
    tags = [f"--tag={tag}" for tag in expected["tags"]]

    result = project.muster(
        "run", expected["file"], "--dry-run", "--json", *tags, cwd=folder, env=env
    )

    def is_compared(name):
        return not name.startswith("jube_") and name not in expected["left_out"]

    assert sorted(
        canonical(
            task["step"],
            task["params"]["jube_wp_iteration"],
            {name: text for name, text in task["params"].items() if is_compared(name)},
        )
        for task in json.loads(result.stdout)["tasks"]
    ) == sorted(
        canonical(step, workpackage["iteration"], workpackage["parameters"])
        for steps in expected["benchmarks"].values()
        for step, workpackages in steps.items()
        for workpackage in workpackages
    )
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("start", ["beNNch", "beNNch/benchmarks", "."])
def test_bennch_is_read_from_any_folder(project, start):
    shutil.copytree(CORPUS / "bennch", project.path / "beNNch")
    file = project.path / "beNNch/benchmarks/microcircuit.yaml"
    cwd = project.path / start
    said = project.muster("run", file.relative_to(cwd), "--dry-run", "--json", cwd=cwd)
    steps = [task["step"] for task in json.loads(said.stdout)["tasks"]]
    assert steps == ["build"] * 2 + ["bench"] * 8
    assert "nothing fills the column 'py_time_network'" in said.stderr
