"""Random parameters are drawn the same way every time."""

from pipelines import edit


def search(project, samples, more=""):
    project.campaign(
        f"""
        samples: {samples}
        params:
          lr: {{log_uniform: [1e-6, 1]}}
          dropout: {{uniform: [0.2, 0.6]}}
        run: echo {{{{lr}}}} {{{{dropout}}}} >> ran
        {more}
        """
    )


def draws(project, name):
    return [float(task["params"][name]) for task in project.planned()]


def test_uniform_spreads_evenly_between_its_bounds(project):
    search(project, 400)
    values = draws(project, "dropout")
    assert len(set(values)) == 400
    assert 0.2 <= min(values) < 0.21
    assert 0.59 < max(values) <= 0.6
    assert 160 < sum(value < 0.4 for value in values) < 240


def test_log_uniform_spreads_evenly_over_the_magnitudes(project):
    search(project, 400)
    values = draws(project, "lr")
    assert all(1e-6 <= value <= 1 for value in values)
    assert 160 < sum(value < 1e-3 for value in values) < 240


def test_raising_samples_runs_only_the_new_draws(project):
    search(project, 3)
    project.run()
    search(project, 5)
    assert "no longer" not in project.run().stderr
    assert len(project.lines("ran")) == len(set(project.lines("ran"))) == 5


def test_the_seed_decides_the_draws(project):
    search(project, 4, "random_seed: 1")
    first = draws(project, "lr")
    assert draws(project, "lr") == first
    search(project, 4, "random_seed: 2")
    assert not set(draws(project, "lr")) & set(first)


def test_another_random_parameter_leaves_the_draws_of_the_others_alone(project):
    search(project, 4)
    before = draws(project, "dropout")
    edit(project, "  lr:", "  decay: {uniform: [0.2, 0.6]}\n  lr:")
    assert draws(project, "dropout") == before
    assert draws(project, "decay") != before


def test_lists_multiply_the_samples_and_share_their_draws(project):
    search(project, 3)
    edit(project, "  lr:", "  model: [a, b]\n  lr:")
    values = draws(project, "lr")
    assert (len(values), len(set(values))) == (6, 3)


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
