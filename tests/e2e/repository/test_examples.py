"""The campaigns in examples/ really run."""

from example_files import copy_examples


def test_the_sweep_learns_the_spirals(project):
    copy_examples(project)
    project.muster("run", "spirals/campaign.yaml", "-p", "lr=0.3", "-p", "seed=0,1")
    rows = project.results("spirals/campaign.yaml")
    accuracies = [row["accuracy"] for row in rows if row["step"] == "evaluate"]
    assert len(accuracies) == 2
    assert min(accuracies) > 90
    assert rows[-1]["mean_accuracy"] == sum(accuracies) / 2


def test_the_pipeline_tests_the_best_checkpoint(project):
    copy_examples(project)
    campaign = "checkpoints/campaign.yaml"
    project.muster("run", campaign, "-j", 3, "-p", "config=configs/narrow-fast.json")
    errors = {}
    for row in project.results(campaign, "--steps", "validate"):
        errors.setdefault(row["file"], []).append(row["error"])
    (test,) = project.results(campaign, "--steps", "test")
    assert len(errors) >= 4
    assert sum(errors[f"ckpt-{test['epoch']}.json"]) == min(map(sum, errors.values()))
