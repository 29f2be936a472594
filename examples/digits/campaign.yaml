# Tunes a small network, and then tests the best three settings on fresh seeds.
# It takes `pip install scikit-learn`.
name: digits
samples: 30
search:
  metric: train.val_loss
  goal: min
  start: [{optimizer: adam, lr: 1e-3, decay: 1e-4, width: 64}]
steps:
  train:
    params:
      optimizer: {choice: [adam, sgd]}
      lr: {log_uniform: [1e-4, 1]}
      momentum: {uniform: [0, 0.99], when: optimizer == 'sgd'}
      decay: {log_uniform: [1e-6, 1]}
      width: {int_log_uniform: [8, 256]}
      seed: [0, 1]
    run: python3 train.py {{muster.flags}}
  confirm:
    needs: train
    pick: {metric: val_loss, goal: min, top: 3}
    params: {seed: [10, 11, 12]}
    run: python3 train.py {{muster.flags}} --test
