# Trains 27 small networks to read digits. It takes `pip install scikit-learn`.
params:
  lr: [1e-3, 3e-3, 1e-2]
  width: [16, 64, 256]
  seed: [0, 1, 2]
run: python3 train.py {{muster.flags}}
