"""A JUBE run in Muster's own results, comparisons and archives."""

import tarfile

import pytest
from jube_runs import define, jube, printed, run

UNTYPED = """
patternset:
  name: q
  pattern:
  - {name: time, _: "time=([0-9.]+)"}
  - {name: twice, mode: python, _: 2 * $time}
  - {name: verdict, _: "check: (.*)"}
step: {name: s, iterations: 5, do: "echo time=$T.$jube_wp_iteration size=7; echo check: PASSED"}
analyser: {name: a, use: q, analyse: {step: s, file: stdout}}
result: {use: a, table: {name: r, column: [time, twice, verdict]}}
"""
CORRECTED = UNTYPED.replace("time=([0-9.]+)", "size=([0-9.]+)")


def column(project, name, target="b.yaml"):
    return [row[name] for row in project.results(target)]


def test_an_untyped_pattern_is_a_metric_where_it_gives_a_number(project):
    define(project, UNTYPED)
    project.env["T"] = "1"
    assert "verdict" not in project.muster("run", "b.yaml").stderr
    assert column(project, "twice") == [2, 2.2, 2.4, 2.6, 2.8]
    shown = project.muster("results", "b.yaml", "--format", "csv")
    assert "verdict" not in shown.stdout + shown.stderr

    project.env["T"] = "9"
    project.muster("run", "b.yaml", "--new")
    project.muster("compare", "out/000000", "out/000001", "--fail-if-worse", "10%", expect=1)


def test_an_untyped_pattern_that_matches_nothing_is_missed(project):
    run(project, UNTYPED.replace("echo time=", "echo thyme="))
    assert "'time' is missing" in project.muster("results", "b.yaml").stderr


def test_inf_and_nan_are_kept_unless_a_derived_pattern_has_failed(project):
    run(
        project,
        """
parameterset: {name: p, parameter: {name: v, _: "inf,-inf,nan"}}
patternset:
  name: q
  pattern:
  - {name: res, type: float, _: res=$jube_pat_wrd}
  - {name: same, type: float, mode: python, _: "float('$res')"}
  - {name: broken, type: float, mode: python, _: 1 / 0}
step: {name: s, use: p, do: echo res=$v}
analyser: {name: a, use: q, analyse: {step: s, file: stdout}}
""",
    )
    shown = project.muster("results", "b.yaml", "--format", "csv", "--columns", "res,same,broken")
    assert shown.stdout.splitlines()[1:] == ["-inf,-inf,", "inf,inf,", "nan,nan,"]


@pytest.fixture
def finished(project):
    project.env["T"] = "1"
    run(project, UNTYPED)
    return project


def test_a_corrected_pattern_reads_the_logs_again_and_writes_nothing(finished):
    before = set(finished.path.glob("out/*/0*/.*"))
    define(finished, CORRECTED)
    assert column(finished, "twice") == [14] * 5
    assert "verdict" not in finished.results("b.yaml")[0]
    assert set(finished.path.glob("out/*/0*/.*")) == before


@pytest.mark.parametrize(
    "script",
    [
        "mode: shell, _: touch $jube_benchmark_home/ran; expr 2 '*' $time",
        "mode: python, _: \"os.system('touch $jube_benchmark_home/ran') + 2 * $time\"",
    ],
)
def test_a_script_runs_only_for_an_update(finished, script):
    define(finished, CORRECTED.replace("mode: python, _: 2 * $time", script))
    assert "analyse -u" in finished.muster("results", "b.yaml").stderr
    assert column(finished, "time") == [7] * 5
    assert not (finished.path / "ran").exists()
    jube(finished, "analyse", "out", "-u", "b.yaml")
    assert column(finished, "twice") == [14] * 5


def test_a_run_of_other_commands_keeps_its_patterns_until_it_is_updated(finished):
    define(finished, CORRECTED.replace("PASSED", "FINE"))
    assert "do not follow the patterns in b.yaml" in finished.muster("results", "b.yaml").stderr
    assert column(finished, "time")[0] == 1
    jube(finished, "run", "b.yaml")
    jube(finished, "result", "out", "-i", 0, "-a", "-u", "b.yaml")
    assert "do not follow" not in finished.muster("results", "out/000000").stderr
    assert column(finished, "time", "out/000000") == [7] * 5


def test_patterns_from_another_file_hold_also_in_an_archive(finished):
    finished.write("other.yaml", "name: b\noutpath: out\n" + CORRECTED)
    jube(finished, "analyse", "out", "-u", "other.yaml")
    assert "-u has given the run others" in finished.muster("results", "b.yaml").stderr
    assert column(finished, "time") == [7] * 5
    finished.muster("archive", "b.yaml", "-o", "a.tar")
    with tarfile.open(finished.path / "a.tar") as archive:
        archive.extractall(finished.path / "sent")
    assert column(finished, "time", "sent/b-000000") == [7] * 5


def test_a_definition_with_a_mistake_leaves_the_metrics_as_they_were(finished):
    define(finished, CORRECTED.replace("use: q", "use: nothing"))
    assert "do not follow" in finished.muster("results", "out/000000").stderr
    assert column(finished, "time", "out/000000")[0] == 1


def test_a_damaged_configuration_leaves_the_metrics_of_the_launch(finished):
    finished.write("out/000000/configuration.xml", "<jube>")
    assert column(finished, "time", "out/000000")[0] == 1


@pytest.mark.parametrize("options", [[], ["--outputs"]])
def test_an_archive_has_no_secret_that_was_fetched_or_exported(project, options):
    project.env.update(HF_TOKEN="hush-one", MY_SECRET="hush-two", DB="pg://me:hush-three@db/x")
    project.write("token", "hush-four")
    project.write("setup.sh", "export API_KEY=hush-five")
    run(
        project,
        """
parameterset:
  name: p
  parameter:
  - {name: n, _: "0,1"}
  - {name: HF_TOKEN, mode: env, export: true, _: HF_TOKEN}
  - {name: login, mode: env, _: MY_SECRET}
  - {name: db, mode: env, export: true, _: DB}
  - {name: api_key, mode: shell, _: cat token}
  - {name: flags, export: true, _: -x $login}
  - {name: max_token, mode: python, _: 10 ** 6}
step:
  name: s
  use: p
  do:
  - . $jube_benchmark_home/setup.sh
  - printenv HF_TOKEN db flags API_KEY | tr a-z A-Z | xargs
  - ": $login $db; exit $n"
""",
    )
    assert printed(project) == ["HUSH-ONE PG://ME:HUSH-THREE@DB/X -X HUSH-TWO HUSH-FIVE"] * 2
    for name in "HF_TOKEN", "MY_SECRET", "DB":
        del project.env[name]
    row = project.results("b.yaml")[0]
    assert (row["login"], row["flags"]) == ("[hidden]", "-x [hidden]")
    assert int(row["max_token"]) == 10**6
    project.muster("archive", "b.yaml", "-o", "a.tar", *options)
    assert b"hush" not in (project.path / "a.tar").read_bytes()
