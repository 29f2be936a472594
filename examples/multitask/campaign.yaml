# Launches a batch plan as one job over several nodes, with a rank for each GPU.
#
#   muster plan datasets.csv --batch 480 --epochs 3 --gpus-per-node 2 --format campaign > plan.csv
#   muster run campaign.yaml --on slurm
name: multitask

params:
  plan: {csv: plan.csv}

nodes: "{{plan.nodes}}"
ranks: "{{plan.gpus_per_node}}"
gpus: "{{plan.gpus_per_node}}"
time: 10m

run: |
  echo {{plan.datasets}} > {{dir}}/plan.json
  srun python3 train.py --plan {{dir}}/plan.json --iters {{plan.iters}}

metrics:
  samples: {pattern: 'samples=(\d+)', reduce: sum}
