"""What `muster report` chooses to show. test_report_browser.py looks at the pages."""

import re
import tarfile
from xml.etree import ElementTree

import pytest
from harness import hold, wait_until
from studies import SCALING, SWEEP

SVG = "{http://www.w3.org/2000/svg}"


def figures(project, *arguments):
    """The charts of the report, by the names of their files."""
    folder = project.path / f"figures-{len(list(project.path.glob('figures-*')))}"
    project.muster("report", "--figures", folder, *arguments)
    return {path.stem: ElementTree.parse(path).getroot() for path in folder.iterdir()}


def labels(chart):
    return [text.text for text in chart.iter(SVG + "text")]


def values(chart):
    """What the markers and the bars say of themselves."""
    return [title.text for title in chart.iter(SVG + "title")]


def means(chart):
    return [float(text.rpartition(": ")[2].split()[0]) for text in values(chart)]


def marker_places(chart):
    markers = [path for path in chart.iter(SVG + "path") if len(path)]
    return [float(re.match(r"M([\d.]+)", marker.get("d"))[1]) for marker in markers]


@pytest.fixture
def sweep(project):
    project.campaign(SWEEP)
    project.run(expect=1)
    return project


@pytest.fixture
def scaling(project):
    project.campaign(SCALING)
    project.run()
    return project


def test_each_metric_is_plotted_against_each_parameter_but_the_seed(sweep):
    charts = figures(sweep)
    assert set(charts) == {
        "loss-against-lr",
        "loss-against-model",
        "curves-of-loss",
        "attempts-on-hosts-and-gpus",
    }
    chart = charts["loss-against-lr"]
    assert {"loss [nats]", "lr", "1e-3", "model:", "small", "large"} <= set(labels(chart))
    assert values(chart)[-3:] == ["1.101 ± 0.1", "1.11 ± 0.1", "1.15 ± 0.0707"]
    low, middle, high = marker_places(chart)[:3]
    assert middle - low == pytest.approx(high - middle, abs=0.2)
    assert {"epoch", "small, 1e-3 (best)"} <= set(labels(charts["curves-of-loss"]))
    assert "Not shown: 2 failed tasks." in (sweep.path / "runs/c/report.html").read_text()


def test_chosen_plots_take_the_place_of_the_usual_ones(sweep):
    sweep.campaign(SWEEP + "results: {plots: [{y: loss, x: lr, log: none}]}")
    charts = figures(sweep)
    assert set(charts) == {"loss-against-lr", "attempts-on-hosts-and-gpus"}
    low, middle, high = marker_places(charts["loss-against-lr"])[:3]
    assert high - middle == pytest.approx(10 * (middle - low), rel=0.02)
    assert "seconds-against-loss" in figures(sweep, "--plot", "y=seconds,x=loss")


def test_long_labels_keep_what_tells_them_apart(project):
    names = ",".join(f"experiments/{word}-with-warm-up.json" for word in ["narrow", "wide"])
    project.muster("run", "-p", f"config={names}", "--", "true")
    assert {"…narrow…", "…wide…"} <= set(labels(figures(project)["seconds-against-config"]))


def test_failures_are_grouped_by_cause_with_the_end_of_a_log(project):
    project.campaign("""
        params: {n: [1, 2, 3, 4]}
        steps:
          a:
            run: |
              echo the start >&2; seq 100 >&2
              case {{n}} in 4) echo 'KeyError: x';; *) echo "MemoryError: {{n}}00 MiB";; esac >&2
              exit 1
          b: {needs: a, run: 'true'}
    """)
    project.run(expect=1)
    page = project.muster("report", "-o", "-").stdout
    section = page.partition('id="failures"')[2].partition("</section>")[0]
    assert re.findall("<h3>(.*?)</h3>", section) == [
        "3 tasks of a failed: MemoryError: 100 MiB",
        "1 task of a failed: KeyError: x",
        "4 tasks of b skipped",
    ]
    assert "| 100\n" in section
    assert "the start" not in section


def test_a_report_during_the_run_has_the_curves_so_far(project):
    project.campaign(f"run: seq 5; touch printed; {hold('task')}\nmetrics: {{m: '.+'}}")
    project.start("run", "c.yaml")
    project.wait_for_counts(running=1)
    wait_until((project.path / "printed").exists)
    assert "curves-of-m" in figures(project)
    assert "still going on" in (project.path / "runs/c/report.html").read_text()


def test_a_scaling_study_is_recognised_and_measured_against_the_ideal(scaling):
    charts = figures(scaling)
    times = [80 / nodes + nodes for nodes in (1, 2, 4, 8)]
    speed_ups = [times[0] / time for time in times]
    assert means(charts["strong-speed-up-against-nodes"]) == pytest.approx(speed_ups, rel=1e-4)
    efficiencies = [100 * gain / nodes for gain, nodes in zip(speed_ups, (1, 2, 4, 8))]
    assert means(charts["strong-efficiency-against-nodes"]) == pytest.approx(efficiencies, rel=1e-4)
    assert "ideal" in labels(charts["strong-speed-up-against-nodes"])
    shares = charts["shares-of-the-phases-against-nodes"]
    assert means(shares)[-2:] == pytest.approx([100 * 10 / 18, 100 * 8 / 18], rel=1e-4)
    assert {"compute", "exchange"} <= set(labels(shares))


def test_options_give_weak_scaling_stacks_and_real_time_factors(scaling):
    options = ["--weak", "--model-time", "4", "--stack", "set-up=nodes/2,wall_time"]
    charts = figures(scaling, *options)
    assert means(charts["weak-efficiency-against-nodes"])[1] == pytest.approx(8100 / 42, rel=1e-4)
    assert means(charts["weak-speed-up-against-nodes"])[1] == pytest.approx(162 / 42, rel=1e-4)
    assert values(charts["stacked-times-against-nodes"])[:2] == ["set-up: 0.5", "wall_time: 81"]
    assert means(charts["real-time-factor-by-phase-against-nodes"])[:2] == [20, 0.25]
    scaling.campaign(SCALING + "results: {scaling: {over: nodes, weak: true, model_time: 4}}")
    assert means(figures(scaling)["real-time-factor-against-nodes"]) == [20.25, 10.5, 6, 4.5]


def test_mistakes_are_errors_and_leave_no_page(sweep):
    for arguments, words in [
        (["--plot", "los"], "did you mean 'loss'"),
        (["--plot", "x=lr"], "y=loss"),
        (["--plot", "loss,log=z"], "log is"),
        (["--scaling", "model"], "not all positive numbers"),
        (["--scaling", "lr", "--time", "los"], "did you mean 'loss'"),
        (["--weak"], "--scaling"),
        (["--sort", "los"], "did you mean 'loss'"),
        (["-o", "nowhere/page.html"], "cannot write"),
        (["-o", "runs"], "cannot write"),
    ]:
        assert words in sweep.muster("report", *arguments, expect=2).stderr
    assert not (sweep.path / "runs/c/report.html").exists()


def test_a_selection_without_tasks_and_a_run_without_attempts_give_pages(project):
    project.campaign(SWEEP)
    project.run("--where", "lr > 5", expect=None)
    for selection in [[], ["--state", "done"]]:
        assert "</html>" in project.muster("report", "-o", "-", *selection, expect=0).stdout


def test_a_jube_run_with_bennchs_columns_gets_its_figures(project):
    phases = {"update": 1, "collocate": 2, "communicate": 3, "deliver": 4}
    times = {"create": 1, "connect": 2, "sim": 10, **{f"phase_{k}": v for k, v in phases.items()}}
    values = {"num_nodes": "1,2", "rng_seed": "1,2", "threads_per_task": "2"}
    values.update(tasks_per_node="1", model_time_sim="500.")
    parameters = "".join(f'<parameter name="{k}">{v}</parameter>' for k, v in values.items())
    patterns = "".join(
        f'<pattern name="wall_time_{name}" type="float">{name}=$jube_pat_fp</pattern>'
        for name in times
    )
    output = " ".join(f"{name}=$$(({2 * time} / $num_nodes))" for name, time in times.items())
    project.write(
        "study.xml",
        f"""<jube><benchmark name="study" outpath="out">
          <parameterset name="p">{parameters}</parameterset>
          <patternset name="t">{patterns}</patternset>
          <step name="bench"><use>p</use><do>echo {output} | tee timers</do></step>
          <analyser name="a">
            <use>t</use><analyse step="bench"><file>timers</file></analyse>
          </analyser>
        </benchmark></jube>""",
    )
    project.muster("run", "study.xml")
    charts = figures(project, "out/000000")
    assert means(charts["stacked-times-against-num_nodes"]) == [6, 20, 3, 10]
    assert means(charts["real-time-factor-by-phase-against-num_nodes"])[:4] == [4, 8, 12, 16]
    assert means(charts["shares-of-the-phases-against-num_nodes"]) == [10, 20, 30, 40] * 2
    assert means(charts["strong-speed-up-against-num_nodes"]) == [1, 2]

    project.muster("archive", "out/000000")
    with tarfile.open(project.path / "study-000000.tar.gz") as archive:
        names = archive.getnames()
    assert "study-000000/definition/study.xml" in names
    assert "study-000000/000003_bench/work/timers" in names


def test_what_tasks_used_is_shown_where_the_campaign_or_an_option_names_it(project):
    campaign = "params: {seed: [1, 2]}\nrun: 'true'\n"
    project.write("c.yaml", campaign)
    project.muster("run", "c.yaml")
    heading = '<th scope="col">cpu_user_s</th>'
    assert heading not in project.muster("report", "-o", "-").stdout
    assert heading in project.muster("report", "-o", "-", "--columns", "seed,cpu_user_s").stdout
    project.write("c.yaml", campaign + "results: {columns: [seed, cpu_user_s]}\n")
    project.muster("run", "c.yaml")
    assert heading in project.muster("report", "-o", "-").stdout
