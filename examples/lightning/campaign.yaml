# A Lightning program as it is. It logs under ./lightning_logs, and Muster finds each task's share.
name: lightning
params:
  lr: [3e-2, 3e-3]
steps:
  train:
    run: python train.py {{muster.flags}} --epochs 500 --out {{dir}}
    stop: {metric: val_loss, goal: min, patience: 5}
  test:
    needs: train
    over: []
    pick: {metric: val_loss, goal: min}
    run: python train.py --test {{train.dir}}/last.ckpt
