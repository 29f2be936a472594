"""How steps wait for each other, and what they learn of each other."""

from harness import hold


def states(project):
    return {
        "".join([task["step"], *task["params"].values()]): task["state"] for task in project.tasks()
    }


def test_one_task_fans_out_to_many_whatever_the_order_in_the_file(project):
    project.campaign("""
        params: {n: [1, 2, 3]}
        steps:
          use:
            needs: prepare
            run: echo $(cat {{prepare.dir}}/data) {{n}} >> out
          prepare:
            over: []
            run: echo ready > {{dir}}/data
    """)
    project.run()
    assert sorted(project.lines("out")) == ["ready 1", "ready 2", "ready 3"]


def test_a_fan_in_gets_lists_of_the_tasks_that_agree_with_it(project):
    project.campaign(r"""
        params: {model: [1, 2], seed: [3, 4]}
        steps:
          train:
            run: echo score={{model}}{{seed}} | tee {{dir}}/out
            metrics: {score: 'score=(\S+)'}
          gather:
            over: [model]
            needs: train
            run: |
              for d in {{train.dir}}; do cat "$d/out"; done > all{{model}}
              echo {{train.seed}} {{max(train.score)}} >> all{{model}}
    """)
    project.run()
    assert project.lines("all1") == ["score=13", "score=14", "3 4 14"]
    assert project.lines("all2") == ["score=23", "score=24", "3 4 24"]


def test_a_task_waits_only_for_its_own_predecessor(project):
    project.campaign(f"""
        params: {{n: [slow, quick]}}
        steps:
          first:
            run: test {{{{n}}}} = quick || {hold("slow")}
          second: {{needs: first, run: "true"}}
    """)
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(done=2, running=1, pending=1)
    (waiting,) = project.tasks("--state", "pending")
    assert waiting["params"] == {"n": "slow"}
    assert "first" in waiting["reason"]
    project.release("slow")
    assert runner.wait() == 0


def test_a_list_of_needs_waits_for_all_of_them(project):
    project.campaign("""
        steps:
          last: {needs: [a, b], priority: 9, run: echo last >> out}
          a: {priority: 5, run: echo a >> out}
          b: {run: echo b >> out}
    """)
    project.run("-j", 1)
    assert project.lines("out") == ["a", "b", "last"]


def test_started_lets_a_client_run_beside_its_server(project):
    project.campaign(f"""
        steps:
          server:
            run: {hold("server")}
          client: {{needs: {{server: started}}, run: touch server.go}}
    """)
    project.run("-j", 2)
    assert project.counts() == {"done": 2}


FAILING = """
    params: {n: [1, 2]}
    steps:
      a:
        run: test {{n}} = 1 -o -e mended
      b: {needs: a, run: "true"}
      c: {needs: b, run: "true"}
      tidy:
        over: []
        needs: {a: ended}
        run: echo {{a.state}} > out
"""


def test_a_failure_skips_what_needs_it_but_not_what_waits_for_its_end(project):
    project.campaign(FAILING)
    project.run(expect=1)
    assert states(project) == {
        **dict.fromkeys(["a1", "b1", "c1", "tidy"], "done"),
        **{"a2": "failed", "b2": "skipped", "c2": "skipped"},
    }
    assert project.lines("out") == ["done failed"]
    assert all(task["reason"] for task in project.tasks("--state", "skipped"))


def test_once_the_failure_is_mended_all_that_needs_it_runs(project):
    project.campaign(FAILING)
    project.run(expect=1)
    project.write("mended", "")
    project.run()
    assert project.counts() == {"done": 7}
    assert project.lines("out") == ["done done"]


def test_a_task_fails_if_a_metric_that_it_uses_was_never_reported(project):
    project.campaign(r"""
        steps:
          a: {run: "true", metrics: {loss: 'loss=(\S+)'}}
          b: {needs: a, run: "touch ran {{a.loss}}"}
    """)
    assert "did not report the metric 'loss'" in project.run(expect=1).stderr
    assert states(project) == {"a": "done", "b": "failed"}
    assert not (project.path / "ran").exists()


def test_a_task_that_matches_none_of_the_needed_step_is_warned_of(project):
    project.campaign("""
        params: {n: [1, 2]}
        steps:
          a: {where: n == 1, run: "true"}
          b: {needs: a, run: "true"}
    """)
    assert "1 task of 'b' will wait for nothing" in project.run().stderr
