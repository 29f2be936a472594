"""Which tasks a campaign file stands for: params, where, over and repeats."""

import pytest


def values(project, name, *args):
    return [task["params"][name] for task in project.planned(*args)]


def points(project, step):
    return [task["params"] for task in project.planned() if task["step"] == step]


def arguments(project):
    return [task["argv"][1:] for task in project.planned()]


def test_lists_multiply_and_the_last_varies_fastest(project):
    project.campaign("""
        params: {a: [1, 2], fixed: x, b: [p, q]}
        run: [echo, "{{a}}{{fixed}}{{b}}"]
    """)
    assert arguments(project) == [["1xp"], ["1xq"], ["2xp"], ["2xq"]]


def test_text_is_kept_as_typed(project):
    typed = ["1e-2", "3.10", "010", "no", "0x1F", "1_000", "null", "1:30", "2024-01-02", "True"]
    project.campaign(f"params: {{v: [{', '.join(typed)}]}}\nrun: [echo, '{{{{v}}}}']")
    assert values(project, "v") == typed
    assert arguments(project) == [[text] for text in typed]


@pytest.mark.parametrize(
    ("typed", "doubled"),
    [("010", "20"), ("1e-2", "0.02"), ("true", "2"), ("no", "nono"), ('"3.10"', "3.103.10")],
)
def test_only_unquoted_numbers_and_booleans_calculate_as_such(project, typed, doubled):
    project.campaign(f"params: {{v: [{typed}]}}\nrun: [echo, '{{{{v * 2}}}}']")
    assert arguments(project) == [[doubled]]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ("[0, 3]", "0 1 2"),
        ("3", "0 1 2"),
        ("[1, 10, 4]", "1 5 9"),
        ("[2, -1, -1]", "2 1 0"),
        ("[0.1, 0.4, 0.1]", "0.1 0.2 0.3"),
    ],
)
def test_a_range_stops_before_its_end(project, bounds, expected):
    project.campaign(f"params: {{n: {{range: {bounds}}}}}\nrun: 'true'")
    assert values(project, "n") == expected.split()


def test_a_range_may_depend_on_another_parameter(project):
    project.campaign("""
        params:
          i: {range: [0, "{{n}}"]}
          n: [1, 2]
        run: [echo, "{{n}}{{i}}"]
    """)
    assert arguments(project) == [["10"], ["20"], ["21"]]


def test_the_fields_of_a_map_move_together(project):
    project.campaign("""
        params:
          model:
            - {name: small, batch: 256}
            - {name: large, batch: 32}
        run: [echo, "{{model.name}}", "{{model.batch // 2}}"]
    """)
    assert arguments(project) == [["small", "128"], ["large", "16"]]
    assert values(project, "model.batch") == ["256", "32"]


def test_a_glob_gives_files_in_natural_order_from_the_campaigns_folder(project):
    for name in ["10.yaml", "9.yaml", "a b.yaml", "other.txt"]:
        project.write(f"sub/configs/{name}", name)
    project.write("sub/c.yaml", "params: {config: {glob: configs/*.yaml}}\nrun: cat {{config}}")
    project.muster("run", "sub/c.yaml")
    logs = [project.muster("logs", "sub/c.yaml", id, "--stdout").stdout for id in (1, 2, 3)]
    assert logs == ["9.yaml", "10.yaml", "a b.yaml"]
    assert project.counts("sub/c.yaml") == {"done": 3}


TRIALS = """
    params: {trial: {csv: trials.csv}}
    run: [echo, "{{trial.lr}}", "{{trial.note}}"]
"""


@pytest.mark.parametrize(
    "saved",
    [
        b'lr,note\n0.10,"a, b"\n1e-3,caf\xc3\xa9\n',
        b'\xef\xbb\xbflr,note\r\n0.10,"a, b"\r\n1e-3,caf\xc3\xa9',
        b"lr;note\n0.10;a, b\n1e-3;caf\xc3\xa9\n;\n\n",
        b'LR,Note\n0.10,"a, b"\n\n1e-3,caf\xc3\xa9\n',
        "lr\tnote\r\n0.10\ta, b\r\n1e-3\tcaf\xe9\r\n".encode("utf-16"),
    ],
    ids=["plain", "windows", "semicolons", "capitals", "unicode-text"],
)
def test_a_csv_file_gives_a_task_for_each_row_however_it_was_saved(project, saved):
    (project.path / "trials.csv").write_bytes(saved)
    project.campaign(TRIALS)
    assert arguments(project) == [["0.10", "a, b"], ["1e-3", "caf\xe9"]]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_campaign_runs_however_an_editor_saved_it(project, encoding, line_end):
    text = "params:\n  v: [caf\xe9]\nrun: |\n  echo {{v}} > out\n  echo two >> out\n"
    (project.path / "c.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))
    project.run()
    assert (project.path / "out").read_bytes() == "caf\xe9\ntwo\n".encode()


def test_a_derived_parameter_adds_no_tasks_and_may_come_first(project):
    project.campaign("""
        params:
          label: "{{model}}-{{batch}}"
          batch: "{{ 256 if model == 'small' else 64 }}"
          model: [small, large]
        run: [echo, "{{label}}"]
    """)
    assert arguments(project) == [["small-256"], ["large-64"]]


def test_a_value_given_twice_counts_once_with_a_warning(project):
    project.campaign("params: {n: [1, 2, 1]}\nrun: 'true'")
    assert "more than once" in project.run().stderr
    assert project.counts() == {"done": 2}


def test_a_top_level_where_filters_points_and_steps_run_on_what_is_left(project):
    project.campaign("""
        params: {model: [a, b, c], lr: [0.1, 0.01]}
        where: model != 'c' and not (model == 'b' and lr > 0.05)
        steps:
          fetch: {over: [model], run: "true"}
          once: {over: [], run: "true"}
          train: {run: "true"}
    """)
    assert points(project, "fetch") == [{"model": "a"}, {"model": "b"}]
    assert points(project, "once") == [{}]
    trained = [point["model"] + point["lr"] for point in points(project, "train")]
    assert trained == ["a0.1", "a0.01", "b0.01"]


def test_a_steps_own_params_and_where_touch_only_that_step(project):
    project.campaign("""
        params: {n: [1, 2]}
        steps:
          plain: {run: "true"}
          split: {params: {part: [x, y]}, where: n == 2 or part == 'x', run: "true"}
    """)
    assert points(project, "plain") == [{"n": "1"}, {"n": "2"}]
    assert [point["n"] + point["part"] for point in points(project, "split")] == ["1x", "2x", "2y"]


def test_a_where_that_leaves_nothing_is_warned_of(project):
    project.campaign("params: {n: [1, 2]}\nwhere: n == '1'\nrun: 'true'")
    assert "has no tasks" in project.run("--dry-run").stderr


@pytest.mark.parametrize("written", ["{lr}", "$lr", "${lr}"])
def test_a_parameter_written_in_another_tools_way_is_warned_of(project, written):
    project.campaign(f"params: {{lr: [1, 2]}}\nrun: echo {written}")
    assert "hint: write {{lr}}" in project.run("--dry-run").stderr
    project.campaign(f"params: {{lr: [1, 2]}}\nrun: lr={{{{lr}}}}; echo {written}")
    assert "warning" not in project.run("--dry-run").stderr


def test_repeats_count_from_zero(project):
    project.campaign("params: {n: [a, b]}\nrepeats: 2\nrun: [echo, '{{n}}{{repeat}}']")
    assert arguments(project) == [["a0"], ["a1"], ["b0"], ["b1"]]


def test_resources_may_depend_on_parameters(project):
    project.campaign("""
        params: {n: [1, 2]}
        cpus: "{{n}}"
        memory: "{{n * 100}}M"
        run: "true"
    """)
    asked = [(task["cpus"], task["memory_mb"]) for task in project.planned()]
    assert asked == [(1, 100), (2, 200)]


def test_anchors_and_merge_keys_share_settings(project):
    project.campaign("""
        steps:
          a: &common {run: [echo, "{{step}}"], cpus: 2}
          b: {<<: *common, cpus: 1}
    """)
    assert [(task["argv"][1], task["cpus"]) for task in project.planned()] == [("a", 2), ("b", 1)]


@pytest.mark.parametrize("nothing", ["null", "~", "NULL"])
def test_null_is_no_value_and_alone_prints_as_typed(project, nothing):
    project.campaign(f"""
        params: {{ckpt: [{nothing}, a.pt, "nul"]}}
        run: [echo, "{{{{ ['--ckpt', ckpt] if ckpt else [] }}}}", "{{{{ckpt}}}}"]
    """)
    assert [task["argv"][1:] for task in project.planned()][:2] == [
        [nothing],
        ["--ckpt", "a.pt", "a.pt"],
    ]
    project.run()
    assert len(project.tasks("--where", "ckpt")) == 2


@pytest.mark.parametrize(
    ("rest", "is_unused"),
    [
        ("run: echo", True),
        ("where: wd > 0\nrun: echo", True),
        ("run: echo {{twice}}", False),
        ("env: {WD: '{{wd}}'}\nrun: echo", False),
        ("steps: {a: {run: echo}, b: {over: [], needs: a, run: 'echo {{a.wd}}'}}", False),
    ],
)
def test_a_swept_parameter_that_nothing_uses_gets_a_warning(project, rest, is_unused):
    project.campaign(f"params: {{wd: [0, 1], one: [1], twice: '{{{{2 * wd}}}}'}}\n{rest}")
    warnings = project.run("--dry-run").stderr
    assert warnings.count("nothing uses it") == ("'wd' has several" in warnings) == is_unused


@pytest.mark.parametrize("pattern", ["**/*.csv", "*/*/*/*/*.csv", "*"])
def test_a_glob_never_matches_a_run(project, pattern):
    project.write("a/b/c/d/e.csv", "")
    project.campaign(f"params: {{f: {{glob: '{pattern}'}}}}\nrun: touch {{{{dir}}}}/out.csv")
    project.run()
    first = project.counts()
    project.run()
    assert project.counts() == first


@pytest.mark.parametrize(("mark", "value"), [(",", "0.1"), (".", "0,1")])
def test_decimal_says_what_a_comma_in_a_table_means(project, mark, value):
    project.write("t.csv", "name;x\na;0,1\n")
    project.campaign("params: {t: {csv: t.csv}}\nrun: [echo, '{{t.x}}']")
    assert "t.csv:2:3: error: '0,1' could be a list" in project.run(expect=2).stderr
    project.campaign(
        f"params: {{t: {{csv: t.csv, decimal: '{mark}'}}}}\nrun: [echo, '{{{{t.x}}}}']"
    )
    assert project.planned()[0]["argv"] == ["echo", value]
