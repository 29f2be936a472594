"""examples/multitask: a batch plan as one job over several nodes."""

import csv
import json

from example_files import copy_examples


def test_each_rank_knows_its_dataset_and_batch(on_slurm):
    copy_examples(on_slurm)
    campaign = "multitask/campaign.yaml"
    on_slurm.muster("run", campaign, "--on", "slurm")

    (plan,) = csv.DictReader(on_slurm.lines("multitask/plan.csv"))
    places = [
        [f"dataset={row['dataset']}", f"shard={shard}/{row['gpus']}", f"batch={row['per_gpu']}"]
        for row in json.loads(plan["datasets"])
        for shard in range(row["gpus"])
    ]
    assert (plan["nodes"], len(places)) == ("4", 8)
    (task,) = on_slurm.tasks(campaign)
    printed = sorted(line.split()[:4] for line in on_slurm.lines(f"{task['dir']}/stdout.log"))
    assert printed == [[f"rank={rank}", *place] for rank, place in enumerate(places)]
    assert task["metrics"]["samples"] == int(plan["total_batch"]) * int(plan["iters"])
