# Finds how many samples of each dataset fit on a GPU, and writes the table for `muster plan`.
# Put a few iterations of your own trainer in place of one_step.py.
#
#   muster run campaign.yaml
#   muster plan runs/max_per_gpu/datasets.csv --batch 512 --epochs 3
name: max_per_gpu

params:
  source: {csv: sources.csv}

steps:
  probe:
    run: python3 probe.py -- python3 one_step.py --pixels {{source.pixels}} --batch BATCH
    gpus: 1
    time: 30m
    metrics: {fits: 'fits=(\d+)'}

  table:
    needs: probe
    over: []
    run: >
      python3 table.py sources.csv --names {{probe.source}} --fits {{probe.fits}}
      > {{muster.run_dir}}/datasets.csv
