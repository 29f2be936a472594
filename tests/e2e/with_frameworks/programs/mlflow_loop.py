import sys

import mlflow

lr = float(sys.argv[1])
with mlflow.start_run() as run:
    print("run:", run.info.run_id)
    mlflow.log_param("lr", lr)
    weight = 1.0
    for step in range(0, 50, 5):
        weight -= lr * 2 * weight
        mlflow.log_metrics({"train/loss": weight**2, "weight": weight}, step)
    mlflow.log_metric("diverged", float("nan"))
