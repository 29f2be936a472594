"""How steps wait for each other, and what they learn of each other."""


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


def test_a_task_that_matches_none_of_the_needed_step_is_warned_of(project):
    project.campaign("""
        params: {n: [1, 2]}
        steps:
          a: {where: n == 1, run: "true"}
          b: {needs: a, run: "true"}
    """)
    assert "1 task of 'b' will wait for nothing" in project.run().stderr
