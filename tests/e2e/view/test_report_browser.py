"""The pages, in a real browser."""

import itertools
import json
from xml.etree import ElementTree

import pytest
from studies import SCALING, SEARCH, SWEEP

pytestmark = pytest.mark.early

TASKS = 'table[aria-label="Tasks"]'
FILTER = 'input[aria-label="Filter Tasks"]'

# For each chart: its size, and the corners of each of its texts.
TEXT_BOXES = """[...document.querySelectorAll("figure svg")].map((svg) => ({
  size: [svg.viewBox.baseVal.width, svg.viewBox.baseVal.height],
  texts: [...svg.querySelectorAll("text")].map((text) => {
    const {x, y, width, height} = text.getBBox();
    const turn = text.transform.baseVal.consolidate()?.matrix ?? new DOMMatrix();
    const corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
    return [text.textContent, corners.map(([a, b]) =>
      [turn.a * a + turn.c * b + turn.e, turn.b * a + turn.d * b + turn.f])];
  }),
}))"""


def visit(browser, path, **how):
    browser.open(path, **how)
    assert browser.problems == []
    assert [url for url in browser.requests if not url.startswith("data:")] == [path.as_uri()]


def report(project, campaign, *arguments):
    project.campaign(campaign)
    assert project.run(expect=None).returncode in (0, 1)
    project.muster("report", "-o", "page.html", *arguments)
    return project.path / "page.html"


def overlap(a, b):
    """Two rectangles do unless they lie apart along a side of one of them."""
    for (x1, y1), (x2, y2) in [a[:2], a[1:3], b[:2], b[1:3]]:
        along_a, along_b = ([x * (x2 - x1) + y * (y2 - y1) for x, y in box] for box in (a, b))
        if max(along_a) <= min(along_b) or max(along_b) <= min(along_a):
            return False
    return True


def check_texts(browser):
    browser.value("document.querySelectorAll('details').forEach((part) => part.open = true)")
    charts = browser.value(TEXT_BOXES)
    assert charts
    for chart in charts:
        width, height = chart["size"]
        for text, box in chart["texts"]:
            assert all(-1 <= x <= width + 1 and -1 <= y <= height + 1 for x, y in box), text
        for (one, a), (other, b) in itertools.combinations(chart["texts"], 2):
            assert not overlap(a, b), (one, other)


def test_the_table_is_sorted_and_filtered_by_keyboard(project, browser):
    visit(browser, report(project, SWEEP))
    check_texts(browser)

    def column(number):
        return browser.texts(f"{TASKS} tbody td:nth-child({number})")

    browser.focus(FILTER)
    for _ in range(2):  # Past the table's frame, to its first heading.
        browser.press("Tab")
    browser.press("Enter")
    browser.press("Enter")
    assert column(1) == [str(id) for id in range(18, 0, -1)]

    browser.focus(f"{TASKS} th:nth-child(3) button")
    browser.press("Enter")
    assert column(3) == ["1e-3"] * 6 + ["1e-2"] * 6 + ["1e-1"] * 6

    browser.focus(FILTER)
    for text, ids in [
        ("FAILED", "9 18"),
        ("large loss < 2.05", "10 13"),
        ("lr=0.1 seed=0", "7 16"),
    ]:
        browser.type(text)
        assert column(1) == ids.split()
    assert "2 of 18 rows" in browser.texts("output")
    assert browser.problems == []


def test_sorting_and_filtering_reach_the_rows_that_are_not_shown_yet(project, browser):
    visit(browser, report(project, "params: {n: {range: [0, 45]}}\nrun: 'true'"))
    assert len(browser.texts(f"{TASKS} tbody tr")) == 20
    browser.focus(FILTER)
    browser.type("n>=43")
    assert browser.texts(f"{TASKS} tbody td:nth-child(2)") == ["43", "44"]
    browser.type("done")
    browser.focus("#results .tools button")
    browser.press("Enter")
    assert len(browser.texts(f"{TASKS} tbody tr")) == 45


def test_a_search_has_its_history_its_settings_and_what_matters(project, browser):
    visit(browser, report(project, SEARCH))
    check_texts(browser)
    assert len(browser.texts("#search figure")) == 3
    (note,) = browser.texts("#search .warn")
    assert "lr" in note and "lower" in note
    assert "<b>adam</b>" in browser.texts("#search svg text")


def test_markup_in_parameters_logs_and_names_stays_text(project, browser):
    script = '"></title></pre><script>window.ran = 1</script>'
    image = "<img src=x onerror='window.ran = 1'>&amp;"
    campaign = {
        "name": image,
        "params": {"v": [script, image], "seed": [0, 1]},
        "env": {"NOTE": script},
        "run": "echo m=1 m=2 m=3; echo {{v}} $'\\x01\\xff' >&2; test {{seed}} = 0",
        "metrics": {script: {"pattern": r"m=(\d)", "unit": image}},
    }
    page = report(project, json.dumps(campaign), "--figures", "figures")
    project.muster("compare", "c.yaml", "c.yaml", "-o", "both.html")
    for path in [project.path / "both.html", page]:
        visit(browser, path)
        assert browser.value("[window.ran, document.scripts.length, document.images.length]") == [
            None,
            1,
            0,
        ]
        assert {script, image} <= set(browser.texts("td"))
    assert browser.texts("h1") == [image]
    assert script in "".join(browser.texts("#failures pre"))
    for path in (project.path / "figures").iterdir():
        assert not [node for node in ElementTree.parse(path).iter() if "script" in node.tag]


def test_a_chart_is_saved_black_on_white_from_a_dark_page(project, browser):
    page = report(project, SCALING, "--figures", "figures")
    inks = {}
    for theme in ["light", "dark"]:
        visit(browser, page, theme=theme)
        inks[theme] = browser.value("getComputedStyle(document.querySelector('text')).fill")
    assert inks == {"light": "rgb(31, 35, 40)", "dark": "rgb(227, 231, 236)"}
    check_texts(browser)

    name = "strong-speed-up-against-nodes.svg"
    browser.focus(f'figure[data-file="{name}"] button')
    browser.press("Enter")
    saved = ElementTree.canonicalize(browser.take_download(name))
    assert saved == ElementTree.canonicalize(from_file=project.path / "figures" / name)
    assert 'fill="#fff"' in saved


def test_awkward_labels_and_values_fit_and_a_phone_needs_no_scrolling_sideways(project, browser):
    names = [f"configs/a-rather-long-name-WWW-{n}.yaml" for n in range(6)] + [
        "学习率预热学习率预热"
    ]
    campaign = {
        "params": {"config": names, "a_parameter_with_a_long_name": [1e-9, 1.1e-9, 123456789]},
        "run": "echo tiny={{ len(config) }}e-300 huge=-{{ len(config) }}e299 flat=5 "
        "near=1000000.0{{ len(config) }} wide={{a_parameter_with_a_long_name}} wild=inf",
        "metrics": {
            name: name + r"=(\S+)" for name in ["tiny", "huge", "flat", "near", "wide", "wild"]
        },
    }
    page = report(project, json.dumps(campaign))
    assert "nan" not in "".join(page.read_text().split("<svg")[1:-1]).replace("provenance", "")
    visit(browser, page, width=360)
    check_texts(browser)
    assert browser.value("document.documentElement.scrollWidth") <= 360


def test_a_comparison_overlays_the_runs(project, browser):
    project.campaign(SCALING)
    project.run("--dir", "a")
    project.campaign(SCALING.replace("80", "120"))
    project.run("--dir", "b")
    project.muster("compare", "a", "b", "-o", "page.html", "--fail-if-worse", "5%", expect=1)
    visit(browser, project.path / "page.html")
    check_texts(browser)
    assert {"run:", "A", "B"} <= set(
        browser.texts('[data-file="wall_time-against-nodes.svg"] text')
    )
    assert "is worse" in browser.texts("#outcome")[0]


def test_a_profile_and_a_gpu_log_give_pages(project, browser):
    project.muster(
        "profile", "--interval", "20ms", "-o", "p.html", "-o", "p.csv", "--", "sleep", "0.2"
    )
    visit(browser, project.path / "p.html")
    assert {"CPU", "Memory"} <= set(browser.texts("figcaption span"))
    assert project.lines("p.csv")

    rows = [
        f"2024/01/01 10:{s // 60:02}:{s % 60:02}.000, 0, 20 %, 900 MiB, 24576 MiB"
        for s in range(600)
    ]
    project.write(
        "gpu.csv",
        "\n".join(
            ["timestamp, index, utilization.gpu [%], memory.used [MiB], memory.total [MiB]", *rows]
        ),
    )
    findings = json.loads(project.muster("advise", "gpu.csv", "--json", "-o", "g.html").stdout)[
        "findings"
    ]
    visit(browser, project.path / "g.html")
    check_texts(browser)
    assert browser.texts("figcaption span") == ["GPU load", "GPU memory"]
    assert browser.texts(".finding h3") == [finding["id"] for finding in findings] != []
