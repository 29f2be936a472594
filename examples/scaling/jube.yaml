# Strong and weak scaling of integrate.py, in JUBE's format. campaign.yaml is the same as a campaign.
#
#   muster run jube.yaml
#   muster run jube.yaml --tag large
name: scaling
outpath: runs/jube

parameterset:
  name: sizes
  parameter:
    - {name: scaling, _: "strong,weak"}
    - {name: workers, type: int, _: "1,2,4"}
    - {name: base, type: int, _: 400000}
    - {name: base, type: int, tag: large, _: 40000000}
    # Strong scaling divides one problem. Weak scaling gives each worker as much as the first had.
    - name: points
      type: int
      mode: python
      _: $base * ($workers if "$scaling" == "weak" else 1)

fileset:
  name: program
  copy: integrate.py

step:
  name: solve
  iterations: 3
  use: [sizes, program]
  do: python3 integrate.py --workers $workers --points $points

patternset:
  name: times
  pattern:
    - {name: start, type: float, unit: s, _: "start: $jube_pat_fp"}
    - {name: solve, type: float, unit: s, _: "solve: $jube_pat_fp"}
    - {name: rate, type: float, unit: M/s, mode: python, _: $points / $solve_avg / 1e6}

analyser:
  name: timing
  use: times
  analyse: {step: solve, file: stdout}

result:
  use: timing
  table:
    name: scaling
    style: pretty
    sort: scaling,workers
    column:
      - scaling
      - workers
      - points
      - {format: .3f, _: start_avg}
      - {format: .3f, _: solve_avg}
      - {format: .3f, _: solve_std}
      - {format: .1f, _: rate}
