import argparse
import time

import wandb

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float)
parser.add_argument("--epochs", type=int, default=20)
args = parser.parse_args()

run = wandb.init(project="tiny", config=vars(args))
print("run:", run.id)
weight = 1.0
for epoch in range(args.epochs):
    weight -= args.lr * 2 * weight
    time.sleep(0.01)
    wandb.log({"loss": weight**2, "val": {"loss": weight**2 + min(epoch, 9) / 30}}, step=5 * epoch)
wandb.log({"weights": wandb.Histogram([weight]), "table": wandb.Table(["a"], [[1]])})
run.summary["final_weight"] = weight
run.finish()
