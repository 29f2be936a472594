"""Logs of real trainings, beside what each framework's own reader gives."""

import json

import pytest
from harness import REPOSITORY
from logged import assert_same_series, curves

CORPUS = REPOSITORY.parent / "shared/corpus/logged"
FLOAT32 = 1e-7

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of logs is absent")


def read(project, case, files="*", then=""):
    project.campaign(f"run: cp -r {CORPUS / case}/{files} {{{{dir}}}}/; {then}")
    stderr = project.run().stderr
    return curves(project)[1], json.loads((CORPUS / case / "expected.json").read_text()), stderr


@pytest.mark.parametrize(
    ("case", "files", "tolerance"),
    [
        ("keras_csv", "*.csv", 0),
        ("mlflow_file_store", "mlruns", 0),
        ("tb_resumed_purge", "events*", FLOAT32),
        ("wandb_offline", "*.wandb", 0),
        ("hf_trainer", "*.json", 0),
        ("lightning", "csv", 0),
    ],
)
def test_a_log_gives_the_series_of_its_own_reader(project, case, files, tolerance):
    found, expected, stderr = read(project, case, files)
    assert_same_series(found, expected["series"], tolerance)
    assert "warning" not in stderr


def test_event_files_in_subfolders_keep_their_series_apart(project):
    found, expected, _ = read(project, "tb_torch")
    inner = {f"{folder}/both": tags["both"] for folder, tags in expected["subfolders"].items()}
    assert_same_series(found, expected["series"] | inner, FLOAT32)


def test_a_cut_event_file_gives_its_whole_records_and_a_message(project):
    found, expected, stderr = read(project, "tb_cut")
    assert_same_series(found, expected["series"], FLOAT32)
    assert "ends in the middle of a record" in stderr


def test_a_resumed_run_replaces_the_steps_that_it_repeats(project):
    found, expected, _ = read(project, "tb_resumed")
    replaced = {name: points[:4] + points[7:] for name, points in expected["series"].items()}
    assert_same_series(found, replaced, FLOAT32)


def test_lightnings_table_counts_before_its_less_exact_event_files(project):
    found, expected, _ = read(project, "lightning", "{csv,lightning_logs}")
    assert_same_series(found, expected["series"] | {"hp_metric": [(0, -1)]})


def test_what_trainer_printed_does_not_count_beside_its_state(project):
    found, expected, _ = read(
        project, "hf_trainer", "*.json", f"cat {CORPUS}/hf_trainer/stdout.log"
    )
    assert_same_series(found, expected["series"])


def test_what_trainer_printed_is_read_by_its_epochs_without_a_state(project):
    found, expected, _ = read(
        project, "hf_trainer", "eval_results.json", f"cat {CORPUS}/hf_trainer/stdout.log"
    )
    printed = {
        name: [(step / 64, value) for step, value in points]
        for name, points in expected["series"].items()
        if name not in ("epoch", "total_flos")
    }
    assert_same_series(found, printed, 5e-4)
