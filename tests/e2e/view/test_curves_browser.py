"""The charts of every task's curve, in a real browser: written, served, and while a run goes on."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from harness import hold, wait_until
from serving import serve

pytestmark = pytest.mark.early

# Accuracies that rise from 0.1 to `top`. The loss has a spike at the 1,234th of 3,000 steps.
TRAININGS = r"""
params: {top: [0.92, 0.935, 0.6], seed: [0]}
run: |
  awk 'BEGIN { for (i = 1; i <= 3000; i++) printf "accuracy=%f loss=%f\n",
    {{top}} - ({{top}} - 0.1) * exp(-i / 150), i == 1234 ? 9 : 2 - {{top}} + 1 / i + i % 2 / 10 }'
metrics: {accuracy: 'accuracy=(\S+)', loss: 'loss=(\S+)'}
"""
ACCURACY = '[data-file="accuracy-of-tasks.svg"]'
LOSS = '[data-file="loss-of-tasks.svg"]'
TASKS = 'table[aria-label="Tasks"]'


def drawn(browser, chart):
    paths = f"document.querySelectorAll('{chart} path[data-task]')"
    return sorted(browser.value(f"[...{paths}].map((path) => Number(path.dataset.task))"))


def wait_for_curves(browser, chart, tasks):
    wait_until(lambda: drawn(browser, chart) == tasks, f"the curves of {tasks}")


def points_of(browser, chart, task):
    """In the window, after scrolling there."""
    return browser.value(rf"""{{
        const plot = document.querySelector('{chart} .plot');
        plot.scrollIntoView({{block: "center"}});
        const {{x, y}} = plot.getBoundingClientRect();
        const path = plot.querySelector('path[data-task="{task}"]').getAttribute("d");
        [...path.matchAll(/[ML](\S+) ([-\d.]+)/g)].map(([, a, b]) => [x + +a, y + +b]);
    }}""")


def ticks(browser, chart, axis):
    return sorted(float(text) for text in browser.texts(f"{chart} text.{axis}"))


def stroke_of(browser, task):
    return browser.value(
        f"document.querySelector('[data-task=\"{task}\"][d]').getAttribute('stroke')"
    )


def open_served(project, browser, *others):
    """Waits for the last section. A first view may lack the slow ones, which move the others."""
    served = serve(project, "c.yaml", *others)
    browser.open(served.address)
    browser.wait_for("!!document.querySelector('#provenance')")
    return served


@pytest.fixture(params=["written", "served"])
def show(request, project, browser):
    """Opens the page of c.yaml, which other runs can be laid over."""

    def open_page(*others):
        if request.param == "served":
            open_served(project, browser, *others)
        else:
            project.muster(
                "report", "c.yaml", "-o", "page.html", *[f"--over={run}" for run in others]
            )
            browser.open(project.path / "page.html")
            assert len([url for url in browser.requests if not url.startswith("data:")]) == 1
        return request.param

    yield open_page
    assert browser.problems == []


@pytest.fixture
def trainings(project, browser, show):
    project.campaign(TRAININGS)
    project.run()
    kind = show()
    wait_for_curves(browser, LOSS, [1, 2, 3])
    return kind


def test_close_ends_are_far_apart_and_the_best_stands_out(trainings, browser):
    def gap():
        return points_of(browser, ACCURACY, 1)[-1][1] - points_of(browser, ACCURACY, 2)[-1][1]

    assert gap() > 30
    assert browser.value(f"getComputedStyle(document.querySelector('{LOSS} .best')).fill") == "none"
    assert min(ticks(browser, ACCURACY, "y")) > 0.8
    assert "1 curve ends outside" in browser.texts(f"{ACCURACY} p")[0]
    assert len(browser.texts(f"{ACCURACY} .outside")) == 1
    assert browser.value(f"document.querySelector('{ACCURACY} .best').dataset.task") == "2"
    assert "best: 0.935 (task 2: top=0.935)" in browser.texts(f"{ACCURACY} text")
    browser.click(f"{ACCURACY} button", "Fit the best")
    assert 0 < gap() < 6


def test_hovering_names_the_task_and_a_click_opens_it(trainings, browser):
    browser.click(f"{ACCURACY} button", "Fit the best")
    place = points_of(browser, ACCURACY, 3)[-1]
    browser.mouse("Moved", *place)
    assert browser.texts(f"{ACCURACY} .tip") == ["task 3: top=0.60.6 at values printed 3000done"]
    browser.drag(place, place)
    text = wait_until(lambda: "Usage" in (text := browser.texts("#task")[0]) and text)
    assert "task 3" in text and "awk 'BEGIN" in text and "memory [MiB]" in text
    # A written page goes to other people, so it has no log of a task that has not failed.
    assert ("accuracy=0.600000" in text) == (trainings == "served")
    browser.press("Escape")
    assert browser.value("document.querySelector('#task').hidden")


def test_the_keys_do_the_same(trainings, browser):
    browser.focus(f"{ACCURACY} .plot")
    browser.press("+")
    assert min(ticks(browser, ACCURACY, "x")) > 1500
    for _ in range(2):
        browser.press("ArrowDown")
    browser.press("Enter")
    assert browser.texts("#task h2") == ["task 1"]


def test_zooming_reaches_single_values(trainings, browser):
    points = points_of(browser, LOSS, 2)
    (left, _), (right, height) = points[0], points[-1]
    start, end = ([left + (right - left) * step / 3000, height - 50] for step in (1150, 1350))
    browser.drag(start, end)
    assert min(ticks(browser, LOSS, "x")) >= 1140 and max(ticks(browser, LOSS, "x")) <= 1360

    def tip_at_spike():
        browser.mouse("Moved", *min(points_of(browser, LOSS, 2), key=lambda point: point[1]))
        return browser.texts(f"{LOSS} .tip")[0]

    wait_until(lambda: "9 at values printed 1234" in tip_at_spike())
    browser.click(f"{LOSS} button", "Zoom out")
    assert max(ticks(browser, LOSS, "x")) > 2000


def test_smoothing_flattens_noise_and_a_log_scale_goes_by_factors(project, browser, show):
    project.campaign(r"""
        params: {n: [1]}
        run: for i in {1..100}; do echo noise=$((i % 2)) loss=1e-$((i / 25)); done
        metrics: {noise: 'noise=(\S+)', loss: 'loss=(\S+)'}
    """)
    project.run()
    show()
    wait_for_curves(browser, LOSS, [1])

    def heights(chart, places):
        points = points_of(browser, chart, 1)
        return [points[place][1] for place in places]

    noise = '[data-file="noise-of-tasks.svg"]'
    odd, even = heights(noise, [50, 51])
    first, second, third = heights(LOSS, [10, 35, 60])
    assert second - first == pytest.approx(third - second, abs=0.3)
    browser.click(f"{LOSS} button", "Log y")
    first, second, third = heights(LOSS, [10, 35, 60])
    assert second - first == pytest.approx(10 * (third - second), rel=0.02)

    browser.choose("input[type=range]", 1)
    smooth_odd, smooth_even = heights(noise, [50, 51])
    assert abs(smooth_odd - smooth_even) < abs(odd - even) / 10
    assert "(smoothed)" in browser.texts(f"{noise} text")


def test_one_filter_serves_the_curves_and_the_table(trainings, browser):
    for field, text, tasks in [("curves", "top<0.93", [1, 3]), ("Tasks", "accuracy > 0.9", [1, 2])]:
        browser.focus(f'input[aria-label="Filter {field}"]')
        browser.type(text)
        assert drawn(browser, LOSS) == tasks
        assert sorted(map(int, browser.texts(f"{TASKS} td:first-child"))) == tasks
    assert "best of these: 0.935 (task 2: top=0.935)" in browser.texts(f"{ACCURACY} text")
    browser.type("acuracy>0.9")
    assert "0 of 3 tasks; there is no column 'acuracy'" in browser.texts("output")


def test_colours_go_by_the_chosen_parameter(project, browser, show):
    project.campaign("params: {a: [x, y], b: {range: 12}}\nrun: seq 3\nmetrics: {loss: '.+'}")
    project.run()
    show()
    wait_for_curves(browser, LOSS, list(range(1, 25)))
    assert stroke_of(browser, 1) == stroke_of(browser, 2) != stroke_of(browser, 13)
    browser.choose(".curves select", "b")
    assert stroke_of(browser, 1) == stroke_of(browser, 13) != stroke_of(browser, 2)
    assert {"b:", "0 to 11"} <= set(browser.texts(f"{LOSS} text"))


def test_another_runs_curves_are_laid_over_and_saved(project, browser, show):
    project.campaign(TRAININGS)
    project.run("--dir", "before", "-p", "top=0.9,0.8")
    project.run()
    if show("before") == "served":
        browser.choose(".curves label:last-of-type select", "before")
    wait_for_curves(browser, ACCURACY, [1, 1, 2, 2, 3])
    runs = f"[...document.querySelectorAll('{ACCURACY} [data-run][stroke-dasharray]')]"
    assert browser.value(f"{runs}.map((path) => path.dataset.run)") == ["before", "before"]

    browser.click(f"{ACCURACY} button", "Save SVG")
    saved = browser.take_download("accuracy-of-tasks.svg")
    texts = {node.text for node in ElementTree.fromstring(saved).iter()}
    assert {"best: 0.935 (task 2: top=0.935)", "best: 0.9 (task 1 of before: top=0.9)"} <= texts


def test_a_curve_that_turns_into_nan_is_marked_and_never_the_best(project, browser, show):
    project.campaign(
        "params: {end: [nan, 2]}\nrun: seq 5 -1 3; echo {{end}}\nmetrics: {loss: '.+'}"
    )
    project.run()
    show()
    wait_for_curves(browser, LOSS, [1, 2])
    assert len(browser.texts(f"{LOSS} .diverged")) == 1
    assert "best: 2 (task 2: end=2)" in browser.texts(f"{LOSS} text")


def test_the_axis_has_the_lowest_value_where_that_counts(project, browser, show):
    project.campaign("""
        params: {dip: [0.3, 1.51, 1.52, 1.53]}
        run: printf '%s\\n' 3 {{dip}} 1.5 1.5 1.5{{muster.task}}
        metrics: {loss: {pattern: '.+', reduce: min}}
    """)
    project.run()
    show()
    wait_for_curves(browser, LOSS, [1, 2, 3, 4])
    assert min(ticks(browser, LOSS, "y")) <= 0.5


def test_smoothing_leaves_a_straight_line_straight(project, browser, show):
    project.campaign("run: seq 100 199\nmetrics: {loss: '.+'}")
    project.run()
    show()
    wait_for_curves(browser, LOSS, [1])
    before = points_of(browser, LOSS, 1)
    browser.choose("input[type=range]", 1)
    after = points_of(browser, LOSS, 1)
    slopes = [(line[-1][1] - line[-2][1]) / (line[-1][1] - line[0][1]) for line in (before, after)]
    assert slopes[1] == pytest.approx(slopes[0], rel=0.1)


def test_slow_tasks_with_one_value_each_hide_no_chart(project, browser, show):
    project.campaign("""
        params: {n: [1, 1.0, 1.00, 5, 6]}
        run: seq {{n}}; test {{n}} -gt 1 || sleep 0.3
        metrics: {loss: '.+'}
    """)
    project.run("-j", 5)
    show()
    wait_for_curves(browser, LOSS, [1, 2, 3, 4, 5])


def test_a_task_that_has_only_epochs_brings_the_others_to_epochs(project, browser):
    project.campaign(r"""
        params: {counters: ['"epoch": %s', '"step": %s00, "epoch": %s']}
        run: |
          for i in 1 2 3; do echo '{"loss": 1,' {{counters}} '}' | sed s/%s/$i/g; done
    """)
    project.run()
    open_served(project, browser)
    wait_for_curves(browser, LOSS, [1, 2])
    assert points_of(browser, LOSS, 1) == points_of(browser, LOSS, 2)
    assert "epoch" in browser.texts(f"{LOSS} text")


def test_a_corrected_pattern_redraws_a_curve_whose_last_value_stays(project, browser):
    campaign = "run: for i in 1 2 3; do echo loss=9 val_loss=$i; done\nmetrics: {loss: 'loss=(.)'}"
    project.campaign(campaign)
    project.run()
    open_served(project, browser)
    wait_for_curves(browser, LOSS, [1])
    assert len(points_of(browser, LOSS, 1)) == 6
    project.campaign(campaign.replace("'loss=", "'val_loss="))
    wait_until(lambda: len(points_of(browser, LOSS, 1)) == 3)


def test_a_colour_stays_as_later_tasks_start_and_a_deleted_overlay_goes(project, browser):
    project.campaign(f"""
        params: {{lr: [0.3, 0.1]}}
        run: seq 3; test {{{{lr}}}} = 0.1 || {hold("first")}
        metrics: {{loss: '.+'}}
    """)
    project.run("--dir", "before", "-p", "lr=0.1")
    project.start("run", "c.yaml", "-j", 1)
    project.wait_for_counts(running=1, pending=1)
    open_served(project, browser, "before")
    wait_for_curves(browser, LOSS, [1])
    colour = stroke_of(browser, 1)
    browser.choose(".curves label:last-of-type select", "before")
    wait_for_curves(browser, LOSS, [1, 1])
    shutil.rmtree(project.path / "before")
    project.release("first")
    wait_for_curves(browser, LOSS, [1, 2])
    assert stroke_of(browser, 1) == colour != stroke_of(browser, 2)


def test_markup_in_names_and_logs_stays_text(project, browser, show):
    markup = "</div><img src=x onerror='window.ran = 1'>&amp;"
    campaign = {
        "params": {"v": [markup, "__proto__"]},
        "run": "seq 3; echo {{v}} >&2",
        "metrics": {markup: r"\d"},
    }
    project.campaign(json.dumps(campaign))
    project.run("--note", markup)
    show()
    wait_for_curves(browser, ".curves", [1, 2])
    browser.click(f"{TASKS} tr.task", "1")
    wait_until(lambda: "Command" in browser.texts("#task h3"))
    assert browser.texts(".curves figcaption span") == [markup]
    assert any("<img src=x" in text for text in browser.texts("#task pre"))
    assert browser.value("[window.ran, document.images.length]") == [None, 0]


def test_a_live_page_grows_and_keeps_the_readers_place(project, browser):
    project.campaign(f"""
        params: {{n: [1, 2, 3, 4, 5, 6]}}
        run: |
          test {{{{n}}}} != 1 || {{ echo KeyError >&2; exit 1; }}
          seq 10; test {{{{n}}}} = 2 || {hold("more")}
          seq 11 400; test {{{{n}}}} = 2 || {hold("end")}
          test {{{{n}}}} != 6
        metrics: {{loss: '^(\\d+)$'}}
    """)
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(failed=1, done=1, running=2, pending=2)
    served = open_served(project, browser)
    wait_for_curves(browser, LOSS, [2, 3, 4])

    browser.focus(f"{LOSS} .plot")
    browser.press("+")
    browser.click(f"{TASKS} th button", "id")
    browser.click(f"{TASKS} th button", "id")
    browser.click(f"{TASKS} tr.task", "3")
    browser.wait_for(r"document.querySelector('#task pre')?.textContent.endsWith('\n10')")
    browser.focus('input[aria-label="Filter Tasks"]')
    browser.type("n != 4")
    browser.value("document.querySelector('#provenance details').open = true")
    browser.value("document.querySelector('#results').scrollIntoView()")

    def place():
        return browser.value("""[
            Math.round(document.querySelector("#results").getBoundingClientRect().top / 4),
            document.activeElement.ariaLabel, document.activeElement.value,
            document.querySelector("#provenance details").open,
            document.querySelector("#task h2").textContent,
        ]""") + ticks(browser, LOSS, "x")

    before = place()
    project.release("more")
    browser.wait_for(r"document.querySelector('#task pre').textContent.endsWith('\n400')")
    wait_until(lambda: len(points_of(browser, LOSS, 3)) == 400)
    browser.value("document.querySelector('#results').scrollIntoView()")
    project.release("end")
    runner.wait()
    browser.wait_for("document.querySelector('header p').textContent.endsWith('finished')")
    wait_for_curves(browser, LOSS, [2, 3, 5, 6])
    assert browser.texts(f"{TASKS} td:first-child") == ["6", "5", "3", "2", "1"]
    assert place() == before
    assert browser.problems == []

    served.stop()
    browser.wait_for("document.querySelector('.trouble').textContent.includes('does not answer')")


def test_a_page_that_is_out_of_sight_asks_for_nothing(project, own_browser):
    browser = own_browser
    project.campaign("run: seq 3\nmetrics: {loss: '.+'}")
    project.run()
    open_served(project, browser)
    wait_for_curves(browser, LOSS, [1])

    def set_hidden(is_hidden):
        browser.value(f"""
            Object.defineProperty(document, "hidden", {{value: {is_hidden}, configurable: true}});
            document.dispatchEvent(new Event("visibilitychange"));
        """)

    # Chromium's clock then runs through a minute as fast as it can.
    def requests_in_a_minute():
        start, count = browser.value("Date.now()"), len(browser.requests)
        browser.call(
            "Emulation.setVirtualTimePolicy", policy="pauseIfNetworkFetchesPending", budget=61_000
        )
        browser.wait_for(f"Date.now() > {start + 60_000}")
        return len(browser.requests) - count

    set_hidden("true")
    assert requests_in_a_minute() <= 1  # One may have been under way.
    set_hidden("false")
    assert requests_in_a_minute() > 10
