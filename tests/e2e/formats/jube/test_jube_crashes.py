"""A JUBE run keeps the promises of a campaign, whatever is killed and when."""

import random
import signal
import time

from harness import hold, wait_until
from jube_runs import define, jube, printed, run, status, work
from mishaps import cut_power


def start_and_reach(project, mark):
    runner = project.start("jube", "run", "b.yaml")
    wait_until((project.path / mark).exists, mark)
    return runner


HELD = f"cd $jube_benchmark_home; echo x >> reached; {hold('gate')}"


def test_a_command_outlives_its_runner_and_is_not_run_again(project):
    define(project, f"step: [{{name: a, do: '{HELD}'}}, {{name: b, depend: a, do: echo child}}]")
    start_and_reach(project, "reached").kill()
    assert "still running" in project.muster("jube", "remove", "out", "-f", expect=3).stderr
    project.release("gate")
    wait_until((work(project, 0).parent / "done").exists)
    assert status(project) == "RUNNING"
    jube(project, "continue", "out")
    assert (project.lines("reached"), printed(project)) == (["x"], ["", "child"])


def test_only_the_command_that_was_cut_short_runs_again_and_has_its_exports(project):
    define(project, f"step: {{name: a, do: [echo once; export V=kept, '{HELD}; echo $V']}}")
    start_and_reach(project, "reached")
    cut_power(project)
    project.release("gate")
    jube(project, "continue", "out")
    assert printed(project) == ["once\nkept"]


def test_staging_goes_on_where_it_was_cut_short(project):
    project.write("job", "size\n")
    project.write("late", "")
    define(
        project,
        f"""
        fileset: [{{name: f, copy: job, prepare: '{HELD}'}}, {{name: g, copy: late}}]
        substituteset:
          {{name: s, iofile: {{in: job, out: job}}, sub: {{source: size, dest: sizes}}}}
        step: {{name: a, use: "f,g,s", do: cat job late}}
        """,
    )
    start_and_reach(project, "reached")
    cut_power(project)
    project.release("gate")
    jube(project, "continue", "out")
    assert (printed(project), status(project)) == (["sizes"], "FINISHED")


def test_ctrl_c_is_no_error_and_the_run_goes_on_later(project):
    define(project, f"step: {{name: a, do: '{HELD}'}}")
    runner = start_and_reach(project, "reached")
    runner.send_signal(signal.SIGINT)
    assert runner.wait() == 130
    assert status(project) == "RUNNING"
    project.release("gate")
    jube(project, "continue", "out")
    assert status(project) == "FINISHED"


def test_a_value_is_evaluated_only_once(project):
    run(
        project,
        """
        parameterset:
          {name: p, parameter: {name: v, mode: shell, _: "echo x >> asked; printf $$$$"}}
        step:
        - {name: a, use: p, do: {done_file: ready, _: echo $v}}
        - {name: b, depend: a, use: p, do: echo $v}
        """,
    )
    (work(project, 0) / "ready").touch()
    project.muster("run", "b.yaml")
    assert project.lines("asked") == ["x"]
    assert printed(project)[0] == printed(project)[1] != ""


def test_a_record_that_was_cut_short_is_made_again(project):
    run(project, "step: [{name: a, do: {done_file: ready}}, {name: b, depend: a, do: echo child}]")
    with open(project.path / "out/000000/.workpackages", "a") as log:
        log.write(
            "workpackage id=1 step=1 iteration=0 sibling=1 folder=000001_b parent=0\nmade par"
        )
    with open(work(project, 0).parent / ".position", "a") as position:
        position.write("\nbefore staged=1 cyc")
    (work(project, 0) / "ready").touch()
    for _ in range(2):
        jube(project, "continue", "out")
    assert printed(project) == ["", "child"]


def test_runners_killed_at_random_repeat_nothing(project):
    numbers = ",".join(map(str, range(12)))
    define(
        project,
        f"""
        parameterset: {{name: p, parameter: {{name: n, _: "{numbers}"}}}}
        step:
        - {{name: a, use: p, shared: s, do: [echo a$n, {{shared: true, _: echo all}}]}}
        - {{name: b, depend: a, do: {{done_file: ready, _: echo b$n; touch ready}}}}
        """,
    )
    chance = random.Random(7)
    for _ in range(10):
        runner = project.start("run", "b.yaml")
        time.sleep(chance.uniform(0.02, 0.2))
        runner.kill()
        runner.wait()
    project.muster("run", "b.yaml")
    (run_dir,) = [path.parent for path in project.path.glob("out/*/configuration.xml")]
    expected = ["all", *(f"{step}{n}" for step in "ab" for n in range(12))]
    assert sorted(printed(project, int(run_dir.name))) == sorted(expected)
