"""How numbers are read from what a task writes."""

import pytest


def measure(project, output, metric):
    project.write("output", output)
    project.campaign(f"run: cat output\nmetrics:\n  m: {metric}")
    project.run()
    return project.results()[0]["m"]


@pytest.mark.parametrize(
    ("reduce", "expected"),
    {"last": 3, "first": 2, "min": 2, "max": 7, "mean": 4, "median": 3, "sum": 12}.items(),
)
def test_matches_are_reduced_as_asked(project, reduce, expected):
    metric = rf"{{pattern: 'm=(\S+)', reduce: {reduce}}}"
    assert measure(project, "m=2\nm=7 m=3", metric) == expected


def test_the_last_match_counts_even_within_a_progress_bar(project):
    assert measure(project, "m=1\nm=2\rm=\x1b[1m2.5e-1\x1b[0m, a=3\n", r"'m=(\S+)'") == 0.25


@pytest.mark.parametrize(
    ("output", "search", "count"),
    [
        ("WARNING a\nfine\nWARNING b\n", "pattern: WARNING", 2),
        ("m=1\nm=n/a\nm=2\n", r"pattern: 'm=(\S+)'", 3),
        ('{"e": "oom"}\n{"e": null}\n{"f": 1}\n', "json: e", 2),
        ("fine\n", "pattern: WARNING", 0),
    ],
)
def test_count_counts_every_match_be_it_a_number_or_not(project, output, search, count):
    assert measure(project, output, f"{{{search}, reduce: count}}") == count
    assert "warning" not in project.run("--redo", "all").stderr


def test_a_json_path_reads_lines_among_other_output(project):
    output = 'starting\n{"eval": {"loss": 0.5}}\nINFO {"eval": {"loss": 0.25}}\nbye\n'
    assert measure(project, output, "{json: eval.loss}") == 0.25


def test_metrics_come_from_stderr_and_from_files_in_the_tasks_folder(project):
    project.campaign(r"""
        params: {n: [4]}
        run: |
          echo a=1 >&2
          printf '{\n  "b": 2\n}\n' > {{dir}}/out-{{n}}.json
          echo c4=3 > {{dir}}/c.txt
        metrics:
          a: 'a=(\d+)'
          b: {json: b, file: "out-{{n}}.json"}
          c: {pattern: 'c{{n}}=(\d+)', file: "{{dir}}/c.txt"}
    """)
    project.run()
    assert project.tasks()[0]["metrics"] == {"a": 1, "b": 2, "c": 3}


def test_a_match_that_is_no_number_is_missing_and_explained(project):
    project.campaign("run: echo m=1,234\nmetrics: {m: 'm=(\\S+)'}")
    assert "matched '1,234', which is not a number" in project.run().stderr
    assert project.results()[0]["m"] is None


def test_a_pattern_mended_afterwards_is_applied_without_running_anything(project):
    project.campaign("run: echo loss=3 | tee -a out\nmetrics: {loss: 'los=(\\d)'}")
    project.run()
    assert project.results()[0]["loss"] is None
    project.campaign("run: echo loss=3 | tee -a out\nmetrics: {loss: 'loss=(\\d)'}")
    assert project.results()[0]["loss"] == 3
    project.run("--redo", "changed")
    assert project.results()[0]["loss"] == 3
    assert project.lines("out") == ["loss=3"]


def test_only_the_latest_attempt_is_measured(project):
    project.campaign(r"""
        retries: 1
        run: echo m={{attempt}}; test {{attempt}} = 2
        metrics: {m: {pattern: 'm=(\d)', reduce: first}}
    """)
    project.run()
    assert project.results()[0]["m"] == 2


def test_a_word_boundary_that_yaml_turned_into_a_backspace_is_warned_of(project):
    project.campaign('run: echo m=1\nmetrics: {m: "\\bm=([0-9])"}')
    message = project.run("--dry-run").stderr
    assert "c.yaml:2:14: warning:" in message
    assert "single quotes" in message
