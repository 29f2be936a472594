"""What a JUBE definition's steps do: files, commands, waiting and sharing."""

import os

import pytest
from harness import hold, wait_until
from jube_runs import define, jube, printed, run, status, work
from mishaps import query

THREE = 'parameterset: {name: p, parameter: {name: n, type: int, _: "1,2,3"}}\n'


def steps(text):
    return THREE + "step:\n" + text


def test_folders_links_and_variables_are_where_scripts_expect_them(project):
    run(
        project,
        steps("""
        - {name: a, use: p, suffix: n$n, do: echo $n}
        - name: b
          depend: a
          do: echo $(cat a/stdout) $jube_wp_relpath $jube_wp_parent_a_id $jube_benchmark_padid
        """),
    )
    run_dir = project.path / "out/000000"
    assert printed(project)[4] == "2 out/000000/000004_b/work 1 000000"
    assert os.readlink(work(project, 4) / "a") == "../../000001_a_n2/work"
    assert (run_dir / "000001_a_n2/done").exists()
    for name in "configuration.xml", "workpackages.xml", "timestamps", "run.log", "parse.log":
        assert (run_dir / name).exists()


def test_commands_have_the_shells_gpus_and_no_thread_count_as_under_jube(project):
    project.env["CUDA_VISIBLE_DEVICES"] = "3"
    run(project, steps("- {name: a, do: printenv CUDA_VISIBLE_DEVICES OMP_NUM_THREADS | xargs}"))
    assert printed(project)[0] == "3"


def test_exports_reach_the_next_command_and_only_the_direct_children(project):
    run(
        project,
        """
        step:
        - name: a
          export: true
          do: ["export KEPT='x y'; PLAIN=1; unset GONE; cd / # comment", "echo $KEPT $PLAIN $GONE"]
        - {name: b, depend: a, do: "echo $KEPT $GONE ${PWD##*/}"}
        - {name: c, depend: b, do: echo $KEPT $GONE}
        """,
        env={"GONE": "inherited"},
    )
    assert printed(project) == ["x y", "x y work", "inherited"]


def test_a_failure_skips_the_rest_and_the_children_and_others_go_on(project):
    result = run(
        project,
        steps("""
        - {name: a, use: p, do: [test $n != 2 -o -e $jube_benchmark_home/fixed, echo a$n]}
        - {name: b, depend: a, do: echo b$n}
        """),
    )
    assert "workpackage 1 (a n=2): exit code 1" in result.stderr
    assert printed(project) == ["a1", "", "a3", "b1", "b3"]
    project.write("fixed", "")
    jube(project, "continue", "out")
    assert status(project) == "ERROR"

    jube(project, "remove", "out", "-w", 1, "-f")
    jube(project, "continue", "out")
    assert printed(project) == ["a1", "a2", "a3", "b1", "b3", "b2"]
    assert status(project) == "FINISHED"
    assert project.counts("b.yaml") == {"done": 6}


def test_exit_stops_at_the_first_error(project):
    run(project, steps("- {name: a, use: p, do: echo $n; test $n = 1}"), "-e", expect=1)
    assert printed(project) == ["1", "2"]


def test_with_exit_no_workpackage_is_handed_out_before_its_turn(project):
    values = ",".join(map(str, range(200)))
    text = steps("- {name: a, use: p, procs: 2, do: ':'}").replace("1,2,3", values)
    run(project, text, "-e")
    (database,) = project.path.glob("out/**/state.db")
    starts = query(database, "SELECT started FROM attempts ORDER BY task")
    assert len(starts) == 200
    assert starts == sorted(starts)


def test_files_are_copied_and_linked_and_then_substituted(project):
    project.write("lib/data/one.txt", "1")
    project.write("lib/data/two.txt", "2")
    project.write("lib/job.in", "#A# $n #B# size=12\n").chmod(0o755)
    project.write(
        "lib/sets.xml",
        """
        <jube><fileset name="f">
          <copy>job.in, data</copy>
          <link target_dir="in" source_dir="data">*.txt</link>
          <copy name="renamed" active="$n == 1">data/one.txt</copy>
          <copy active="$n == 2">absent</copy>
          <prepare>echo prepared &gt;&gt; job.in</prepare>
        </fileset></jube>
        """,
    )
    run(
        project,
        r"""
        include-path: lib
        parameterset: {name: p, parameter: {name: n, _: 1}}
        substituteset:
          name: s
          iofile: [{in: job.in, out: job}, {in: job.in, out: job, out_mode: a}]
          sub:
          - {source: "#A#", dest: "#B#"}
          - {source: "#B#", dest: b$n}
          - {source: 'size=(?P<size>\d+)', dest: '\g<size>\1', mode: regex}
        step: {name: a, use: [s, p, {from: sets.xml, _: f}], do: cat job}
        """,
    )
    folder = work(project, 0)
    assert printed(project) == ["b1 $n b1 1212\nprepared\nb1 $n b1 1212\nprepared"]
    assert os.access(folder / "job", os.X_OK)
    assert os.readlink(folder / "in/two.txt") == "../../../../../lib/data/two.txt"
    assert (folder / "renamed").read_text() == (folder / "data/one.txt").read_text() == "1"


def test_a_missing_file_fails_the_workpackage_before_its_commands(project):
    result = run(project, "fileset: {name: f, copy: absent}\nstep: {name: a, use: f, do: echo ran}")
    assert "absent' to copy" in result.stderr
    assert (printed(project), status(project)) == ([], "ERROR")


BACKGROUND = f"({hold('gate')}; touch ready) &"
WAITS = steps("""
- name: a
  use: p
  max_async: 2
  do: [{done_file: ready, error_file: broken, _: echo submit}, echo after]
""")


def test_a_done_file_is_waited_for_and_max_async_limits_how_many_wait(project):
    run(project, WAITS)
    jube(project, "continue", "out")
    assert (printed(project), status(project)) == (["submit", "submit"], "RUNNING")
    assert (work(project, 0).parent / "wp_done_00").exists()
    reasons = [task["reason"] for task in project.tasks("b.yaml")]
    assert "'ready'" in reasons[0]
    assert "max_async is 2" in reasons[2]

    (work(project, 1) / "broken").touch()  # One in error gives up its place.
    jube(project, "continue", "out")
    assert printed(project) == ["submit"] * 3
    for workpackage in 0, 2:
        (work(project, workpackage) / "ready").touch()
    jube(project, "continue", "out")
    assert printed(project) == ["submit\nafter", "submit", "submit\nafter"]
    assert status(project) == "ERROR"


def test_muster_run_waits_for_done_files(project):
    define(project, WAITS)
    runner = project.start("run", "b.yaml")
    for workpackage in range(3):
        wait_until(lambda i=workpackage: list(project.path.glob(f"out/*/00000{i}_a/wp_done_00")))
        (work(project, workpackage) / "ready").touch()
    assert runner.wait() == 0
    assert printed(project) == ["submit\nafter"] * 3


def test_a_process_in_the_background_outlives_jube_run_to_make_the_done_file(project):
    run(project, steps(f"- {{name: a, use: p, do: {{done_file: ready, _: '{BACKGROUND}'}}}}"))
    assert status(project) == "RUNNING"
    for workpackage in range(3):
        (work(project, workpackage) / "gate.go").touch()
    project.muster("run", "b.yaml")
    assert status(project) == "FINISHED"


def test_a_condition_that_needs_python_holds_nothing_up(project):
    run(project, "step: {name: a, do: {active: os.path.isdir('/'), done_file: ready}}")
    assert status(project) == "RUNNING"


def test_a_shared_command_runs_once_in_each_cycle_when_all_have_come(project):
    run(
        project,
        steps("""
        - {name: a, use: p, do: {done_file: ready, active: $n == 2}}
        - name: b
          depend: a
          shared: all
          cycles: 2
          do: [echo $n >> all/list, {shared: true, _: echo $(sort list)}, wc -l < all/stdout]
        """),
    )
    shared = project.path / "out/000000/b_all/stdout"
    assert not shared.exists()
    (work(project, 1) / "ready").touch()
    jube(project, "continue", "out")
    assert shared.read_text() == "1 2 3\n1 1 2 2 3 3\n"
    assert printed(project)[-4:-1] == ["1\n2"] * 3


def test_a_failed_shared_command_fails_all_that_wait_for_it(project):
    run(project, steps("- {name: a, use: p, shared: s, do: {shared: true, _: echo x; false}}"))
    assert project.lines("out/000000/a_s/stdout") == ["x"]
    assert project.counts("b.yaml") == {"failed": 3}


def test_cycles_update_parameters_and_end_at_a_break_file(project):
    run(
        project,
        """
        parameterset:
          name: p
          parameter:
          - {name: once, _: $jube_wp_cycle}
          - {name: each, update_mode: cycle, export: true, mode: python, _: $jube_wp_cycle * 10}
        step:
          name: a
          use: p
          cycles: 9
          do:
          - {break_file: stop, _: echo $once $each $$each; test $each != 20 || touch stop}
          - echo more
        """,
    )
    assert printed(project) == ["0 0 0\nmore\n0 10 10\nmore\n0 20 20"]


ALONE = "mkdir $jube_benchmark_home/busy && sleep 0.05 && rmdir $jube_benchmark_home/busy"
TOGETHER = "cd $jube_benchmark_home; touch $n.go; " + "; ".join(map(hold, "123"))


@pytest.mark.parametrize("command", [("jube", "run"), ("run",)])
def test_workpackages_run_alone_unless_procs_says_otherwise(project, command):
    define(
        project,
        steps(f"""
        - {{name: a, use: p, do: "{ALONE}"}}
        - {{name: b, use: p, procs: 3, do: "{TOGETHER}"}}
        - {{name: c, use: p, do: "{ALONE}"}}
        """),
    )
    project.muster(*command, "b.yaml")
    assert status(project) == "FINISHED"


@pytest.mark.parametrize("command", [("jube", "run"), ("run",)])
def test_j_runs_them_side_by_side(project, command):
    define(project, steps(f'- {{name: a, use: p, do: "{TOGETHER}"}}'))
    project.muster(*command, "b.yaml", "-j", 3)
    assert status(project) == "FINISHED"


def test_a_child_may_compute_a_parameter_from_its_parents_output(project):
    text = """
        parameterset:
          name: p
          parameter: {name: n, mode: shell, _: "cat $jube_benchmark_home/sizes | tr -d '\\\\n'"}
        step:
        - {name: a, do: echo > $jube_benchmark_home/unrelated}
        - {name: b, depend: a, use: p, do: echo $n}
    """
    project.write("sizes", "")
    define(project, text.replace("cat $", "set -e; test -s $jube_benchmark_home/sizes; cat $"))
    assert "warning: 'n' cannot be evaluated" in project.muster("run", "b.yaml", "-n").stderr
    assert "'n' cannot be evaluated" in project.muster("run", "b.yaml", expect=1).stderr
    project.write("sizes", "4,5")
    project.muster("run", "b.yaml")
    assert printed(project) == ["", "4", "5"]


def test_a_step_may_work_elsewhere(project):
    text = steps("- {name: a, use: p, work_dir: $$PLACE/$n, do: {work_dir: in, _: pwd}}")
    run(project, text, env={"PLACE": "scratch"})
    assert project.lines("scratch/2/stdout") == [str(project.path / "scratch/2/in")]
    assert "scratch/2/in" in project.muster("logs", "b.yaml", 2).stdout
