# Strong and weak scaling of integrate.py. jube.yaml is the same in JUBE's format.
#
#   muster run campaign.yaml
#   muster run campaign.yaml --new -p base=40000000
#   muster results campaign.yaml
name: scaling

params:
  scaling: [strong, weak]
  workers: [1, 2, 4]
  base: 400000
  # Strong scaling divides one problem. Weak scaling gives each worker as much as the first had.
  points: "{{ base * (workers if scaling == 'weak' else 1) }}"

repeats: 3
exclusive: true  # Timings must not disturb each other.
run: python3 integrate.py --workers {{workers}} --points {{points}}
metrics:
  start: {pattern: 'start: (\S+)', unit: s}
  solve: {pattern: 'solve: (\S+)', unit: s}

results:
  scaling: {over: workers, time: solve, stack: [start, solve]}
