"""`muster advise LOG`, on logs made here and on the corpus beside the repository."""

import json
import lzma

import pytest
from harness import REPOSITORY

TRACES = REPOSITORY.parent / "shared" / "corpus" / "traces"
needs_corpus = pytest.mark.skipif(not TRACES.is_dir(), reason=f"there is no corpus at {TRACES}")

NO_HEADER = "smi_noheader.csv"
ITS_COLUMNS = "timestamp,utilization.gpu,utilization.memory,memory.used,memory.total,-,power.draw"


def cases(folder):
    path = TRACES / folder / "expected.json"
    expected = json.loads(path.read_text()) if path.exists() else {}
    return [pytest.param(TRACES / folder / name, expected[name], id=name) for name in expected]


def advise(project, *args):
    return json.loads(project.muster("advise", *args, "--json").stdout)


def findings(project, number, *args):
    (path,) = (TRACES / "openpai").glob(f"{number:02}_*.csv")
    return {(finding["id"], finding["gpu"]) for finding in advise(project, path, *args)["findings"]}


def ids(project, number):
    return {name for name, _ in findings(project, number)}


@needs_corpus
@pytest.mark.parametrize(("path", "expected"), cases("real"))
def test_real_logs_give_their_figures(project, path, expected):
    report = advise(project, path, *(["--columns", ITS_COLUMNS] if path.name == NO_HEADER else []))
    assert report["format"] == expected["format"]
    keys = {
        "index": "gpu",
        "samples": "rows",
        "mean_util": "mean_util",
        "mean_memory_mib": "mean_mem_used_mib",
        "memory_total_mib": "mean_mem_total_mib",
        "mean_memory_busy": "mean_mem_busy",
        "mean_memory_percent": "mean_mem_used_percent",
        "mean_sm_active": "mean_sm_active",
    }
    assert [{key: gpu[key] for key in keys} for gpu in report["gpus"]] == [
        pytest.approx({key: gpu.get(theirs) for key, theirs in keys.items()}, abs=1e-3)
        for gpu in expected["gpus"]
    ]


@needs_corpus
@pytest.mark.parametrize(("path", "expected"), cases("openpai"))
def test_openpai_rules_vote_as_the_original(project, path, expected):
    report = advise(project, path, "--rules", "openpai")
    if "crash" in expected:
        assert (report["too_short"], report["windows"], report["findings"]) == (True, 0, [])
        assert "OpenPAI's rules need" in report["notes"][0]
    else:
        for key in ("windows", "rows_dropped", "votes", "verdict", "per_window"):
            assert report[key] == expected[key], key


@needs_corpus
def test_default_rules_leave_healthy_traces_alone(project):
    for number in (1, 2, 3, 23):
        assert findings(project, number) == set(), number
    assert findings(project, 20, "--devices", "1") == set()


@needs_corpus
@pytest.mark.parametrize(
    ("number", "finding"),
    [
        (4, "memory_imbalance"),
        (8, "idle_gpu"),
        (9, "gpu_and_memory_free"),
        (10, "memory_full_gpu_free"),
        (15, "alternating"),
        (16, "alternating"),
        (26, "alternating"),
    ],
)
def test_default_rules_find_what_a_trace_was_made_with(project, number, finding):
    assert finding in ids(project, number)


@needs_corpus
def test_default_rules_avoid_the_blind_spots_of_openpai(project):
    assert "alternating" not in ids(project, 17) | ids(project, 18)
    assert ("straggler_gpu", 1) in findings(project, 19)


# Model-labelled, from each log alone.
VERDICTS = {
    "judged/runs_with_gaps.log.xz": set(),
    "judged/engine_start.log.xz": {"long_pauses"},
    "judged/load_only.csv.xz": {"gpu_underused"},
    "judged/one_of_four.log.xz": {"gpu_underused", "idle_gpu"},
    "judged/small_job.log.xz": {"gpu_and_memory_free"},
    "real/dcgmi_2gpu.log": {"idle_gpu"},
    "real/dmon_1gpu.log": {"gpu_underused"},
    "real/smi_2gpu_one_idle.csv": {"idle_gpu"},
    "real/smi_no_index_no_total.csv": set(),
    "real/smi_nounits_epoch.csv": {"gpu_and_memory_free"},
    "real/smi_table.log": {"gpu_and_memory_free"},
    "real/smi_utf16.csv": {"memory_full_gpu_free"},
    "real/smi_v100_short.csv": {"gpu_and_memory_free"},
    "real/wandb_events.jsonl": {"gpu_and_memory_free"},
}


@needs_corpus
@pytest.mark.parametrize("name", VERDICTS)
def test_public_logs_get_their_verdicts(project, name):
    data = (TRACES / name).read_bytes()
    log = project.path / "gpu.log"
    log.write_bytes(lzma.decompress(data) if name.endswith(".xz") else data)
    assert {finding["id"] for finding in advise(project, log)["findings"]} == VERDICTS[name]


@pytest.fixture
def log(project):
    """Ten minutes in which GPU 0 works and GPU 1 does nothing."""
    rows = (f"{second},0,97,15000,16000\n{second},1,0,0,16000\n" for second in range(600))
    return project.write(
        "gpu.csv", "timestamp,index,utilization.gpu,memory.used,memory.total\n" + "".join(rows)
    )


def test_text_gives_figures_and_findings(project, log):
    text = project.muster("advise", log).stdout
    assert text.startswith("nvidia-smi csv, 2 GPUs, 9m59s\n")
    assert "97%" in text
    assert "idle_gpu: the job " in text
    assert project.muster("advise", log, "--devices", "0").stdout.endswith("nothing to advise\n")


def test_a_log_of_two_jobs_lists_them_with_the_time_between(project):
    def card(second):
        return "95,12000" if second < 200 else "0,0" if second < 620 else "20,3000"

    rows = "".join(f"{1700000000 + t},0,{card(t)},16000\n" for t in range(840))
    log = project.write(
        "gpu.csv", "timestamp,index,utilization.gpu,memory.used,memory.total\n" + rows
    )
    report = advise(project, log)
    assert [(job["from_s"], job["mean_util"]) for job in report["jobs"]] == [(0, 95), (619, 20)]
    assert [(f["job"], f["id"]) for f in report["findings"]] == [(2, "gpu_and_memory_free")]
    assert report["gpus"][0]["empty_share"] == 0.5
    text = project.muster("advise", log).stdout
    assert "GPU 0 had nothing on it for 7m00s, 50% of the log" in text
    assert "job 2 (GPU 0) used 20%" in text
    assert "it would end in about 49 s at best, not 4 min" in text


def test_a_break_is_seen_in_a_log_whose_clock_is_coarser_than_its_samples(project):
    times = [start + n // 5 for start in (1700000000, 1700007200) for n in range(300)]
    rows = "".join(f"{t},0,{90 if n % 300 else 0},9000\n" for n, t in enumerate(times))
    report = advise(project, project.write("gpu.csv", "time,index,util,memory.used\n" + rows))
    assert (len(report["jobs"]), report["findings"]) == (2, [])


def test_a_cut_off_last_line_is_left_out_with_a_note(project, log):
    log.write_text(log.read_text()[:-3])
    result = project.muster("advise", log, "--json")
    assert [gpu["samples"] for gpu in json.loads(result.stdout)["gpus"]] == [600, 599]
    assert "line 1201, the last, is left out" in result.stderr


def test_mistakes_are_refused_with_a_hint(project, log):
    assert "it has 0, 1" in project.muster("advise", log, "--devices", "2", expect=2).stderr
    assert "openpai" in project.muster("advise", log, "--rules", "pai", expect=2).stderr
    assert "No such file" in project.muster("advise", "gpus.csv", expect=2).stderr
    log.write_text(log.read_text().partition("\n")[2])
    message = project.muster("advise", log, expect=2).stderr
    assert "gpu.csv:1:" in message
    assert "--columns" in message


def samples(project, log):
    return [gpu["samples"] for gpu in advise(project, log)["gpus"]]


def test_the_gpus_of_two_hosts_are_not_merged(project, log):
    header, *rows = log.read_text().splitlines()
    log.write_text(f"hostname,{header}\n" + "".join(f"a,{row}\n" for row in rows))
    assert samples(project, log) == [600, 600]
    log.write_text(log.read_text() + "".join(f"b,{row}\n" for row in rows))
    assert "gpu.csv:1202: the log mixes" in project.muster("advise", log, expect=2).stderr


def test_rows_of_statistics_are_not_samples(project, log):
    log.write_text(log.read_text() + ",,48,7500,16000\nMax,,97,15000,16000\n,Total,1,1,16000\n")
    assert samples(project, log) == [600, 600]


@pytest.mark.parametrize(
    ("indexes", "step", "expected"),
    [
        (range(5), 1, [5]),
        (range(0, 120, 2), 0.1, [60]),
        (range(2000), 1, [2000]),
        (range(8), 0.002, [1] * 8),
        ([0, 1, 2] * 2, 1, [2] * 3),
    ],
)
def test_an_index_that_counts_rows_is_not_one_of_gpus(project, indexes, step, expected):
    rows = "".join(f"{index},{n * step:.4f},50\n" for n, index in enumerate(indexes))
    log = project.write("gpu.csv", "index,timestamp,utilization.gpu\n" + rows)
    assert samples(project, log) == expected


@pytest.mark.parametrize("form", ['"{}"', "{};;", '"{}";'])
def test_lines_that_a_spreadsheet_took_for_one_cell_are_read(project, log, form):
    expected = advise(project, log)
    log.write_text("".join(form.format(line) + "\n" for line in log.read_text().splitlines()))
    assert advise(project, log) == expected


def test_wandb_events_may_be_indented(project):
    events = [{"_runtime": n, "a": {"b": '"}\\'}, "system.gpu.0.gpu": 50} for n in range(9)]
    text = json.dumps(events, indent=2)
    for form, count in [(text, 9), (text.replace("},\n  {", "}, {"), 9), (text[:-20], 8)]:
        assert samples(project, project.write("events.json", form)) == [count]
