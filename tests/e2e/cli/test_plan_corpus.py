"""`muster plan` against what UniHCP's planner gave, and against optima found by another method."""

import json
from fractions import Fraction

import pytest
from harness import REPOSITORY

CORPUS = REPOSITORY.parent / "shared/corpus/planner"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")

WARNINGS = {
    "over_max_per_gpu": "over_max_per_gpu",
    "over_max_gpu": "over_max_gpus",
    "zero_batch": "zero_batch",
    "overshoot_10_percent": "large_batch",
}


def cases():
    return [json.loads(line) for line in (CORPUS / "cases.jsonl").read_text().splitlines()]


def plan(project, case, *args, capped=None):
    rows = [dict(dataset) for dataset in case["datasets"]]
    for row, outcome in zip(rows, capped or []):
        row["capped"] = outcome["capped"]
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    project.write("d.csv", "".join(",".join(map(str, line)) + "\n" for line in lines))
    options = case["options"]
    cap = ["--max-gpus", options["max_gpu"]] if options["max_gpu"] else []
    sizes = ["--batch", options["batch_size"], "--iters", options["iters"]]
    return project.muster("plan", "d.csv", "--json", *sizes, *cap, *args, expect=None)


@pytest.mark.long
def test_the_unihcp_method_gives_the_original_plans_and_faults(project):
    for case in cases():
        threshold = case["options"]["up_threshold"]
        result = plan(project, case, "--method", "unihcp", "--up-threshold", threshold)
        seed = case["seed"]
        if isinstance(seed, str):
            words = "would never end" if seed == "never terminates" else "division by zero"
            assert (result.returncode, words in result.stderr) == (2, True), case["id"]
            continue
        found = json.loads(result.stdout)
        for key in ["total_batch", "total_gpus", "iters_per_100_epochs"]:
            assert found[key] == seed[key], case["id"]
        assert found["spread"] == pytest.approx(seed["spread"], rel=1e-14), case["id"]
        keys = seed["datasets"][0].keys()
        assert [{key: row[key] for key in keys} for row in found["datasets"]] == seed["datasets"]
        faults = {WARNINGS[fault] for fault in case["faults"] if fault in WARNINGS}
        assert {warning["id"] for warning in found["warnings"]} == faults, case["id"]


@pytest.mark.long
def test_the_exact_method_finds_every_optimum(project):
    for case in filter(lambda case: case["exact"], cases()):
        seed, best = case["seed"], case["exact"]["same_gpus"]
        result = plan(project, case, "--nodes", seed["total_gpus"] // 8, capped=seed["datasets"])
        if best is None:
            assert (result.returncode, "that works" in result.stderr) == (2, True), case["id"]
            continue
        found = json.loads(result.stdout)
        paces = []
        for given, row in zip(case["datasets"], found["datasets"]):
            assert 1 <= row["per_gpu"] <= given["max_per_gpu"]
            assert 1 <= row["gpus"] <= (case["options"]["max_gpu"] or row["gpus"])
            if not row["capped"]:
                paces.append(Fraction(row["gpus"] * row["per_gpu"], given["size"]))
        assert max(paces) / min(paces) == Fraction(*best["spread_fraction"]), case["id"]
        assert found["spread_fraction"] == best["spread_fraction"]
        assert case["options"]["batch_size"] <= found["total_batch"] <= best["total_batch"]
        assert found["total_gpus"] == seed["total_gpus"]
        assert "spread_bound" not in found


@pytest.mark.long
def test_the_fewest_nodes_that_do_as_well_as_the_original(project):
    for case in cases():
        seed = case["seed"]
        if case["exact"] and case["exact"]["least_nodes"] and seed["spread"]:
            result = plan(project, case, "--spread", seed["spread"], capped=seed["datasets"])
            assert json.loads(result.stdout)["nodes"] == case["exact"]["least_nodes"], case["id"]


@pytest.mark.parametrize(
    "name, options, nodes, spread, batch",
    [("commented", [], 6, 1.01527, 3591), ("live", ["--max-gpus", 20], 8, 1.023, 3200)],
)
def test_the_published_examples_need_no_help(project, name, options, nodes, spread, batch):
    table = CORPUS / f"example_{name}.csv"
    result = project.muster("plan", table, "--batch", 3200, "--iters", 1, "--json", *options)
    found = json.loads(result.stdout)
    assert (found["nodes"], found["total_batch"]) == (nodes, batch)
    assert round(found["spread"], 5) == spread
