"""One rank of a multi-task trainer, without the model: it finds its part of the plan."""

import argparse
import json
import os
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--plan", type=Path, required=True)
parser.add_argument("--iters", type=int, required=True)
args = parser.parse_args()

rank = int(os.environ["SLURM_PROCID"])
datasets = json.loads(args.plan.read_text(encoding="utf-8"))
mine = next(row for row in datasets if 0 <= rank - row["first_rank"] < row["gpus"])

# A sampler takes these as its rank, its number of replicas and its batch size.
shard, shards, batch = rank - mine["first_rank"], mine["gpus"], mine["per_gpu"]
weight = mine["loss_weight"] / sum(row["loss_weight"] for row in datasets)

print(
    f"rank={rank} dataset={mine['dataset']} shard={shard}/{shards} batch={batch}"
    f" weight={weight:.4f} samples={batch * args.iters}"
)
