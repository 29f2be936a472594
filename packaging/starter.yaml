# A campaign for Muster. It runs as it is; put your own commands in place of the two below.
#
#   muster run THIS-FILE --dry-run   shows the commands
#   muster run THIS-FILE             runs them; after a change, it runs only what is new
#   muster results                   prints the numbers

params:                      # Lists multiply: these give six tasks.
  lr: [1e-1, 1e-2]
  seed: {range: [0, 3]}      # 0, 1 and 2
# where: lr > 0.05 or seed == 0

steps:
  train:
    # {{ }} holds a parameter or a Python expression. {{dir}} is the task's own folder.
    # For example: python train.py --lr {{lr}} --seed {{seed}} --out {{dir}}
    run: echo loss={{ round(lr + seed / 100, 2) }} | tee {{dir}}/model.txt
    metrics:                 # Leave this out to get all that a training program logs.
      loss: '\bloss=(\S+)'   # The last match in the output
    # setup: conda activate my-env
    # env: {HF_HUB_OFFLINE: 1}
    # gpus: 1/2              # Two tasks to a card. Or 1, 2, all.
    # gpu_memory: auto       # Or pack them by the memory that they turn out to use.
    # cpus: 2
    # memory: 1G
    # time: 2h
    # retries: 1

  average:
    needs: train
    over: [lr]               # One task for each lr, when all of its seeds are done
    run: echo mean={{ sum(train.loss) / len(train.loss) }}
    metrics:
      mean_loss: 'mean=(\S+)'

# For `muster run THIS-FILE --on slurm`:
# slurm: {partition: gpu}
