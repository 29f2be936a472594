"""Random parameters are drawn the same way every time."""


def search(project, samples):
    project.campaign(
        f"""
        samples: {samples}
        params:
          lr: {{log_uniform: [1e-6, 1]}}
          dropout: {{uniform: [0.2, 0.6]}}
        run: echo {{{{lr}}}} {{{{dropout}}}} >> ran
        """
    )


def test_raising_samples_runs_only_the_new_draws(project):
    search(project, 3)
    project.run()
    search(project, 5)
    assert "no longer" not in project.run().stderr
    assert len(project.lines("ran")) == len(set(project.lines("ran"))) == 5


def test_a_later_step_gets_the_draw_of_the_task_that_it_needs(project):
    project.campaign(
        """
        samples: 3
        params: {lr: {uniform: [0, 1]}}
        steps:
          train: {run: 'echo {{lr}} > {{dir}}/lr'}
          test: {needs: train, run: 'test $(cat {{train.dir}}/lr) = {{lr}}'}
        """
    )
    project.run()
    assert project.counts() == {"done": 6}
