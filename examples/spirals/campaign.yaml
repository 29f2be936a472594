# Trains a small network to tell two spirals apart, then scores it on points that it has not seen.
name: spirals

params:
  lr: [0.003, 0.03, 0.3]
  seed: {range: [0, 3]}
  epochs: 60

steps:
  prepare:
    over: []
    run: python3 prepare.py --out {{dir}}

  train:
    needs: prepare
    run: >
      python3 train.py --data {{prepare.dir}}/train.csv --out {{dir}}/model.json
      --lr {{lr}} --seed {{seed}} --epochs {{epochs}}
    time: 5m
    metrics: {epoch: 'epoch (\d+)', loss: '\bloss=(\S+)'}

  evaluate:
    needs: [prepare, train]
    run: python3 evaluate.py --data {{prepare.dir}}/test.csv --model {{train.dir}}/model.json
    metrics: {accuracy: {pattern: 'accuracy: (\S+)', unit: '%'}}

  average:  # One task for each learning rate, over its three seeds.
    needs: evaluate
    over: [lr]
    run: echo mean={{ sum(evaluate.accuracy) / len(evaluate.accuracy) }}
    metrics: {mean_accuracy: {pattern: 'mean=(\S+)', unit: '%'}}
