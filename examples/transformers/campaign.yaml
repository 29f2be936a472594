# Trainer keeps only its last checkpoint here. Muster holds each one until it has been tested.
name: transformers
params:
  lr: [3e-3, 3e-4]
steps:
  train:
    run: python train.py {{muster.flags}} --output_dir {{dir}}
  test:
    follow: {step: train, files: "checkpoint-*"}
    run: python train.py --test {{file}} --output_dir {{dir}}
