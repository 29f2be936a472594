# Trains a network for each file in configs/, validates every checkpoint as it appears, stops the
# trainings that have stalled, and tests the best checkpoint of each. It needs no GPU:
#
#   muster run examples/checkpoints/campaign.yaml -j 4
#   muster results examples/checkpoints/campaign.yaml --steps test --sort error
#
# With real models, give `train` a line such as `gpus: 1/2`, and the others `gpu_memory: auto`.
name: checkpoints
params:
  config: {glob: "configs/*.json"}
env:
  PYTHONPATH: ../spirals  # For the network and the data.

steps:
  prepare:
    over: []
    run: python3 splits.py --out {{dir}}

  train:
    needs: prepare
    run: python3 trainer.py --config {{config}} --data {{prepare.dir}}/train.csv --out {{dir}}
    metrics: {loss: '\bloss=(\S+)'}
    stop: {metric: validate.error, goal: min, patience: 3}
    # Ctrl-C lets it save, and running the campaign again goes on from there.
    checkpoint: {signal: USR1, grace: 10s, exit_code: 85}

  validate:
    needs: prepare
    follow: {step: train, files: "ckpt-*.json"}
    params: {split: [first, second]}
    run: python3 score.py --model {{file}} --data {{prepare.dir}}/{{split}}.csv
    metrics: {error: 'error: (\S+)'}

  test:
    needs: [prepare, validate]
    pick: {metric: error, goal: min}
    run: |
      python3 score.py --model {{validate.file}} --data {{prepare.dir}}/test.csv
      echo picked {{ basename(validate.file) }}
    metrics: {error: 'error: (\S+)', epoch: 'picked ckpt-(\d+)'}
