"""Tables and databases, JUBE's other subcommands, and the runs that JUBE itself has written."""

import csv
import json
import re
import shutil
import sqlite3
import subprocess

import pytest
from harness import MUSTER, REPOSITORY
from jube_runs import define, jube, needs_jube, printed, real_jube, run, work

TIMED = """
parameterset:
  name: p
  parameter: [{name: n, type: int, _: "10,9"}, {name: label, _: "$$x $n"}]
step:
- {name: build, use: p, suffix: n$n, do: echo size=$n}
- {name: go, depend: build, iterations: 2, do: echo t=$n.$jube_wp_iteration t=1}
patternset:
  name: q
  pattern:
  - {name: t, type: float, unit: s, _: t=$jube_pat_fp}
  - {name: size, type: int, _: size=$jube_pat_int}
  - {name: rate, mode: python, default: 0, _: $n / $t_min}
analyser: {name: a, use: q, analyse: [{step: build, file: stdout}, {step: go, file: "std*"}]}
result:
  use: a
  table: {name: times, sort: n, column: [n, label, size, t_max, t_cnt, {format: .2f, _: rate}]}
"""
TABLE = "n,label,size,t_max[s],t_cnt,rate\n9,$x 9,9,9.1,4,9.00\n10,$x 10,10,10.1,4,10.00\n"


def test_a_row_pools_its_iterations_and_has_its_ancestors_values(project):
    run(project, TIMED)
    assert jube(project, "result", "out") == TABLE
    assert (project.path / "out/000000/result/times.dat").read_text() == TABLE
    assert jube(project, "result", "out", "-s", "pretty", "--select", "n", "t_cnt") == (
        "times:\n|  n | t_cnt |\n|----|-------|\n|  9 |     4 |\n| 10 |     4 |\n\n"
    )


ENERGIES = """
parameterset: {name: p, parameter: {name: all, separator: ";", _: "%s"}}
step: {name: go, use: p, do: for e in $all; do echo e=$e; done}
patternset: {name: q, pattern: {name: e, type: float, _: e=$jube_pat_fp}}
analyser: {name: a, use: q, analyse: {step: go, file: stdout}}
result: {use: a, table: {name: r, column: [e_std]}}
"""


def test_a_deviation_is_right_for_values_that_are_large_beside_their_spread(project):
    run(project, ENERGIES % "-1000000000.25 -1000000000.5 -1000000000.75;0.1 0.1 0.1;1 2 3")
    assert jube(project, "result", "out").split() == ["e_std", "0.25", "0.0", "1.0"]


REPEATED_BUILD = """
parameterset:
- {name: p, parameter: {name: n, type: int, _: "1,2"}}
- {name: r, parameter: {name: m, _: "a,a,b"}}
step:
- {name: build, use: p, iterations: 3, do: "true"}
- {name: link, depend: build, use: r, do: "true"}
- {name: go, depend: link, do: echo t=$n$jube_wp_iteration}
patternset: {name: q, pattern: {name: t, type: float, _: t=$jube_pat_fp}}
analyser: {name: a, use: q, analyse: {step: go, file: stdout}}
result: {use: a, table: {name: r, sort: "n,m", column: [n, m, t_avg, t_cnt]}}
"""
POOLED = "n,m,t_avg,t_cnt\n" + "".join(f"{n},{m},{n}1.0,3\n" for n in "12" for m in "aab")


def test_the_iterations_of_a_step_are_pooled_in_its_descendants(project):
    run(project, REPEATED_BUILD.replace("t_cnt]", "t_cnt, t]"))
    rows = jube(project, "result", "out", "--exclude", "t")
    assert rows == POOLED
    jube(project, "remove", "out", "-w", 0, "-f")
    jube(project, "continue", "out")
    assert jube(project, "result", "out", "-a", "--exclude", "t") == POOLED
    assert jube(project, "result", "out", "--select", "t").split()[1:] == 3 * ["10.0"] + 3 * [
        "20.0"
    ]


def test_iterations_of_parent_and_child_make_one_pool(project):
    run(project, REPEATED_BUILD.replace("depend: link,", "depend: link, iterations: 2,"))
    assert jube(project, "result", "out", "--select", "t_cnt").split()[1:] == ["6"] * 6


def test_descendants_with_different_values_are_not_pooled(project):
    run(project, REPEATED_BUILD.replace("a,a,b", "s$jube_wp_iteration"))
    assert jube(project, "result", "out", "--select", "t_cnt").split()[1:] == ["1"] * 6


@needs_jube
def test_jube_and_muster_pool_each_others_descendants(project):
    run(project, REPEATED_BUILD)
    assert real_jube(project, "--force", "result", "out", "-a").endswith(POOLED + "\n")
    real_jube(project, "run", "b.yaml")
    assert jube(project, "result", "out", "-a") == POOLED


def test_the_line_end_of_a_script_stays_out_of_tables(project):
    run(
        project,
        """
parameterset: {name: p, parameter: {name: host, mode: shell, _: echo node1}}
patternset:
  name: q
  pattern:
  - {name: t, mode: shell, _: echo 5}
  - {name: load, _: "$host: (.)"}
  - {name: upper, mode: python, _: "'$host'.upper()"}
step: {name: s, use: p, do: "echo node1: 7"}
analyser: {name: a, use: q, analyse: {step: s, file: stdout}}
result:
  use: a
  table: {name: r, filter: "'$host' == 'node1'", column: [host, t, load, upper]}
""",
    )
    assert jube(project, "result", "out") == "host,t,load,upper\nnode1,5,7,NODE1\n"
    assert jube(project, "result", "out", "-s", "pretty").endswith(
        "| node1 | 5 |    7 | NODE1 |\n\n"
    )


def test_values_stay_until_they_are_analysed_again(project):
    run(project, TIMED, "-a")
    (work(project, 2) / "stdout").write_text("t=77\r\n")
    assert jube(project, "result", "out") == TABLE
    assert ",77.0," in jube(project, "result", "out", "-a")


def test_update_takes_new_patterns_and_keeps_them(project):
    run(project, TIMED)
    define(project, TIMED.replace("t_cnt", "t_sum").replace("10,9", "1"))
    jube(project, "analyse", "out", "-u", "b.yaml")
    assert "9,$x 9,9,9.1,20.1,9.00" in jube(project, "result", "out")


def test_several_runs_make_one_table(project):
    run(project, TIMED)
    jube(project, "run", "b.yaml", "-i", 5, "-m", "second")
    ids = [line[:4] for line in jube(project, "result", "out", "-i", "all", "-r").split("\n")]
    assert ids[:5] == ["id,n", "5,9,", "5,10", "0,9,", "0,10"]
    assert re.search(r"\|  5 \|    b \|.*\| +second \|", jube(project, "info", "out"))
    jube(project, "remove", "out", "-i", 5, input="n\n", stdin=None)
    assert (project.path / "out/000005").exists()
    jube(project, "remove", "out", "-i", 5, "-f")
    assert not (project.path / "out/000005").exists()


def test_text_stays_text_in_a_csv_table_and_a_database(project):
    run(
        project,
        """
        parameterset: {name: p, parameter: {name: v, separator: ";", _: "a,\\"b\\";=1+1;-O3;') --"}}
        step: {name: s, use: p}
        analyser: {name: a, analyse: {step: s}}
        result:
          use: a
          table: {name: t, column: v, filter: $jube_wp_id < 3}
          database: {name: my table, file: all.db, key: [{primekey: true, _: v}, jube_wp_id]}
        """,
        "-r",
    )
    rows = list(csv.reader(jube(project, "result", "out", "-o", "t").splitlines()))
    assert rows == [["v"], ['a,"b"'], ["'=1+1"], ["-O3"]]
    jube(project, "result", "out")
    stored = sqlite3.connect(project.path / "all.db").execute('SELECT * FROM "my table"')
    assert stored.fetchall() == [('a,"b"', 0), ("=1+1", 1), ("-O3", 2), ("') --", 3)]


def test_muster_run_prints_the_tables_and_musters_commands_work_on_it(project):
    define(project, TIMED)
    assert project.muster("run", "b.yaml").stdout == TABLE
    rows = project.results("b.yaml", "--steps", "go", "--sort", "id")
    assert [(row["n"], row["t_max"]) for row in rows] == [
        ("10", 10),
        ("10", 10.1),
        ("9", 9),
        ("9", 9.1),
    ]
    assert "size=9" in project.muster("logs", "b.yaml", 2).stdout
    project.muster("advise", "b.yaml")

    define(project, TIMED.replace("t=$jube_pat_fp", "t=(1)$$"))
    assert "9,$x 9,9,1.0,2," in project.muster("run", "b.yaml").stdout
    assert {row["t_max"] for row in project.results("b.yaml", "--steps", "go")} == {1}


def test_muster_run_resumes_and_jube_run_starts_anew(project):
    def runs():
        return len(list((project.path / "out").iterdir()))

    define(project, "step: {name: s, do: echo one}")
    project.muster("run", "b.yaml")
    define(project, "step: {name: s, do: echo two}")
    assert "--new starts a run" in project.muster("run", "b.yaml").stderr
    assert (runs(), printed(project)) == (1, ["one"])
    project.muster("run", "b.yaml", "--new")
    assert (runs(), printed(project, 1)) == (2, ["two"])
    project.muster("run", "b.yaml", "--tag", "other")
    jube(project, "run", "b.yaml")
    project.muster("run", "out/000002", "--redo", "all")
    assert (runs(), printed(project, 2)) == (4, ["two"])


def test_output_and_log_and_comment(project):
    run(project, TIMED)
    path = work(project, 1) / "stdout"
    assert jube(project, "output", "out", "-w", 1, "-o", "stdout", "-d") == f"{path}\nsize=9\n"
    assert "workpackage 5 (go n=9): done" in jube(project, "log", "out", "--comm", "run")
    jube(project, "comment", "a <new> comment", "out")
    assert "# a <new> comment" in jube(project, "info", "out", "-i", "last")


def test_a_link_named_jube_is_jube(project):
    (project.path / "jube").symlink_to(MUSTER)
    define(project, TIMED)
    said = subprocess.check_output(
        ["./jube", "--force", "run", "b.yaml", "--hide"], cwd=project.path, env=project.env
    )
    assert b">>>>   handle: out\n" in said


def test_runs_that_start_together_get_their_own_folders(project):
    define(project, "step: {name: s, do: echo $jube_benchmark_id}")
    runners = [project.start("jube", "run", "b.yaml") for _ in range(4)]
    assert [runner.wait() for runner in runners] == [0] * 4
    assert [printed(project, run_id) for run_id in range(4)] == [[str(i)] for i in range(4)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["status", "nowhere"], "is not a folder"),
        (["status", "out", "-i", "7"], "there is no run '7'"),
        (["status", "out/000000"], "name the folder above it"),
        (["result", "out", "-o", "time"], "did you mean 'times'?"),
        (["result", "out", "--s", "csv"], "could be --style or --select"),
        (["run", "b.yaml", "-i", "0"], "there is already a run"),
        (["reslut"], "did you mean 'result'?"),
    ],
)
def test_bad_usage_is_explained(project, words, message):
    run(project, TIMED)
    assert message in project.muster("jube", *words, expect=2).stderr


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@needs_jube
def test_a_run_that_jube_wrote_is_read_and_left_as_it_is(project):
    define(project, TIMED)
    real_jube(project, "run", "b.yaml", "--tag", "old")
    (project.path / "b.yaml").unlink()
    before = contents(project.path)
    assert jube(project, "result", "out") == TABLE
    assert jube(project, "status", "out") == "FINISHED\n"
    questions = [[], ["-i", 0], ["-i", 0, "-s", "go"], ["-i", 0, "-s", "build", "-c"]]
    answers = [jube(project, "info", "out", *words) for words in questions]
    assert "JUBE wrote" in project.muster("jube", "continue", "out", expect=2).stderr
    assert contents(project.path) == before
    assert answers == [real_jube(project, "info", "out", *words) for words in questions]

    assert real_jube(project, "result", "out") == TABLE + "\n"
    for file in project.path.glob("out/*/*/work/stdout"):
        file.unlink()
    assert jube(project, "result", "out") == TABLE


@needs_jube
def test_jube_reads_a_run_that_muster_wrote(project):
    run(project, TIMED, "-a")
    assert real_jube(project, "--force", "result", "out").endswith(TABLE + "\n")


def test_the_scaling_example_is_the_same_study_in_both_formats(project):
    shutil.copytree(
        REPOSITORY / "examples/scaling",
        project.path,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("runs"),
    )

    def sizes(file):
        tasks = json.loads(project.muster("run", file, "-n", "--json").stdout)["tasks"]
        return [
            [task["params"][name] for name in ("scaling", "workers", "points")] for task in tasks
        ]

    assert sizes("jube.yaml") == sizes("campaign.yaml")
    some = ["--where", "workers == 2 and scaling == 'weak'"]
    assert "|    weak |       2 | 800000 |" in project.muster("run", "jube.yaml", *some).stdout
    project.muster("run", "campaign.yaml", *some)
    for file, metric in ("jube.yaml", "solve_avg"), ("campaign.yaml", "solve"):
        assert [row[metric] > 0 for row in project.results(file, *some)] == [True] * 3


def test_a_default_applies_to_a_file_without_a_match_and_not_to_a_missing_one(project):
    project.write(
        "b.xml",
        """
        <jube><benchmark name="b" outpath="out">
          <parameterset name="p"><parameter name="n">1,2,3</parameter></parameterset>
          <step name="s">
            <use>p</use><do>case $n in 1) echo bad=4 >log;; 2) touch log;; esac</do>
          </step>
          <patternset name="q">
            <pattern name="bad" type="int" default="0">bad=$jube_pat_int</pattern>
          </patternset>
          <analyser name="a"><analyse step="s"><file use="q">log</file></analyse></analyser>
          <result>
            <use>a</use><table name="r" sort="n"><column>n</column><column>bad</column></table>
          </result>
        </benchmark></jube>
        """,
    )
    jube(project, "run", "b.xml")
    assert jube(project, "result", "-a", "out").split() == ["n,bad", "1,4", "2,0", "3,"]
