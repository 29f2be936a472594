"""Campaigns whose results are known beforehand."""

# The last loss is 1 or 2 for the model, plus lr, plus a tenth of the seed.
SWEEP = r"""
params: {model: [small, large], lr: [1e-3, 1e-2, 1e-1], seed: [0, 1, 2]}
run: |
  for epoch in 1 2 3 4; do echo "epoch $epoch loss=$((9 - epoch)).{{seed}}"; done
  test {{lr}}{{seed}} != 1e-12 || { echo "RuntimeError: diverged" >&2; exit 1; }
  echo epoch 5 loss={{ (1 if model == 'small' else 2) + lr + seed / 10 }}
metrics:
  epoch: 'epoch (\d+)'
  loss: {pattern: 'loss=(\S+)', unit: nats}
"""

SCALING = r"""
params: {nodes: [1, 2, 4, 8], seed: [0, 1]}
run: echo compute={{ 80 / nodes * (0.98 + seed / 25) }} exchange={{ nodes * (0.98 + seed / 25) }}
metrics:
  phase_compute: {pattern: 'compute=(\S+)', unit: s}
  phase_exchange: {pattern: 'exchange=(\S+)', unit: s}
  wall_time: {formula: phase_compute + phase_exchange, unit: s}
"""

# Only lr matters, and its best value lies below the range.
SEARCH = """
    samples: 24
    search: {metric: train.loss, goal: min}
    steps:
      train:
        params:
          lr: {log_uniform: [1e-3, 1]}
          optimizer: {choice: [sgd, "<b>adam</b>"]}
          momentum: {uniform: [0, 1], when: optimizer == 'sgd'}
          seed: [0, 1]
        run: echo loss={{ lr ** 0.2 + seed / 10 }} {{optimizer}} {{momentum}}
        metrics: {loss: 'loss=(\\S+)'}
      confirm:
        needs: train
        pick: {metric: loss, goal: min, top: 2}
        params: {seed: [7, 8]}
        run: echo loss={{ train.lr ** 0.2 + seed / 10 }}
        metrics: {loss: 'loss=(\\S+)'}
"""
