# A W&B sweep file. It takes `pip install scikit-learn wandb`, and no account.
program: train_wandb.py
method: bayes
run_cap: 20
metric:
  name: val_loss
  goal: minimize
parameters:
  lr:
    distribution: log_uniform_values
    min: 1e-4
    max: 1
  decay:
    distribution: log_uniform_values
    min: 1e-6
    max: 1
  width:
    values: [16, 64, 256]
