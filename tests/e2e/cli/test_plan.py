"""`muster plan`: what it prints, exports, warns of and refuses."""

import csv
import json
import re

import pytest

TABLE = """
    dataset,size,max_per_gpu,sample_weight
    faces,120000,256,0.001
    poses,150000,96,20
    parts,31000,24,1
    crowds,9000,8,5
"""
REQUEST = ["--batch", 400, "--iters", 1000, "--gpus-per-node", 2]


@pytest.fixture
def plan(project):
    """Runs `muster plan` on d.csv. Later options replace those of REQUEST."""
    project.write("d.csv", TABLE)
    return lambda *args, **options: project.muster("plan", "d.csv", *REQUEST, *args, **options)


def parsed(result):
    return json.loads(result.stdout)


def column(found, key):
    return [row[key] for row in found["datasets"]]


def test_the_table_shows_each_dataset_the_totals_and_what_a_node_buys(project):
    project.write("d.csv", "dataset,size,max_per_gpu\nsmall,1000,10\nlarge,3000,10\nslow,4001,1\n")
    options = ["--batch", 43, "--iters", 500, "--gpus-per-node", 1, "--max-gpus", 3]
    result = project.muster("plan", "d.csv", *options)
    assert result.stdout.splitlines() == [
        "dataset  batch  share  gpus  per gpu  max  epochs  loss weight  cap",
        "small       10  23.3%     1       10   10    5.00           10",
        "large       30  69.8%     3       10   10    5.00           30",
        "slow         3   7.0%     3        1    1   0.375            3  capped",
        "total       43            7",
        "",
        "7 nodes of 1 GPU, batch 43 (43 requested)",
        "500 iterations: 5.00 epochs on average, spread 1.00000, without the capped",
        "10000 iterations per 100 epochs",
        "",
        "nodes   spread  batch",
        "    5        -      -  impossible",
        "    6        -      -  impossible",
        "    7  1.00000     43  the fewest within --spread 1.05",
        "    8  1.00000     43",
        "    9  1.20000     45",
    ]
    assert result.stderr == ""


def test_the_nodes_are_the_fewest_that_reach_the_spread(plan):
    for spread in [1.002, 1.006, 1.05]:
        found = parsed(plan("--json", "--spread", spread))
        assert found["spread"] <= spread
        assert found["total_gpus"] == 2 * found["nodes"] == sum(column(found, "gpus"))
        fewer = [row for row in found["neighbours"] if row["nodes"] < found["nodes"]]
        assert fewer
        for row in fewer:
            assert (
                spread < row["spread"] == parsed(plan("--json", "--nodes", row["nodes"]))["spread"]
            )


def test_epochs_are_solved_for_iterations(project):
    project.write("d.csv", TABLE)
    found = parsed(project.muster("plan", "d.csv", "--batch", 400, "--epochs", 100, "--json"))
    assert found["iters"] == found["iters_per_100_epochs"]
    assert sum(column(found, "epochs")) / 4 == pytest.approx(100, abs=0.001)


def test_a_batch_well_above_the_request_is_said_and_can_be_limited(plan):
    assert re.search(r"the batch is \d+, which is \d+% above the 400", plan("--nodes", 7).stderr)
    limited = plan("--nodes", 7, "--max-batch", 400, "--json")
    assert (parsed(limited)["total_batch"], limited.stderr) == (400, "")


def test_the_capped_column_overrules_the_fair_share(project, plan):
    options = ["--batch", 40, "--max-gpus", 2, "--nodes", 3, "--json"]
    for marks, expected in [
        (["", "", ""], [True, False, False]),
        (["no", "yes", ""], [False, True, False]),
    ]:
        rows = "a,100,2,{}\nb,100,30,{}\nc,100,30,{}\n".format(*marks)
        project.write("d.csv", "dataset,size,max_per_gpu,capped\n" + rows)
        assert column(parsed(plan(*options)), "capped") == expected
    assert "'b' is capped, but there is no cap" in plan(expect=2).stderr


def test_csv_can_be_planned_again_and_holds_no_formula(project, plan):
    exported = plan("--format", "csv").stdout
    found = parsed(plan("--json"))
    rows = list(csv.DictReader(exported.splitlines()))
    for key in ["gpus", "per_gpu", "batch", "loss_weight", "epochs", "first_rank"]:
        assert [float(row[key]) for row in rows] == column(found, key)
    project.write("d.csv", exported)
    again = plan("--format", "csv")
    assert again.stdout == exported
    assert "d.csv" not in again.stderr
    project.write("d.csv", TABLE.replace("faces", "=1+1"))
    assert "\n'=1+1," in plan("--format", "csv").stdout


def test_the_unihcp_fragment_gives_the_batch_of_one_gpu(project, plan):
    project.write(
        "d.csv", 'dataset,size,max_per_gpu,sample_weight\nno,1,5,2e-6\n"a: ""b""",3,5,2\n'
    )
    assert plan("--batch", 20, "--format", "unihcp").stdout.splitlines() == [
        "# For 4 GPUs and 1,000 iterations.",
        "tasks:",
        "  0:",
        '    name: "no"',
        "    gres_ratio: 1",
        "    loss_weight: 1.0e-05",
        "    sampler:",
        "      batch_size: 5",
        "  1:",
        '    name: "a: \\"b\\""',
        "    gres_ratio: 3",
        "    loss_weight: 30",
        "    sampler:",
        "      batch_size: 5",
    ]


def test_a_spreadsheet_yaml_and_a_pipe_give_the_same_plan(project, plan):
    clean = plan("--json").stdout
    rows = [line.strip().split(",") for line in TABLE.strip().splitlines()]
    sheet = "".join(";".join(row).replace(".", ",") + "\r\n" for row in rows[1:])
    sheet = "Our datasets;;;\r\nDataset;Size;Max per GPU;Sample weight\r\n" + sheet
    for encoding in ["utf-8-sig", "utf-16"]:
        (project.path / "d.csv").write_bytes(sheet.replace("150000", "150_000").encode(encoding))
        assert plan("--json").stdout == clean
    entry = "{}: {{size: {}, max_per_gpu: {}, sample_weight: {}}}\n"
    path = project.write("d.yaml", "".join(entry.format(*row) for row in rows[1:]))
    assert project.muster("plan", path, *REQUEST, "--json").stdout == clean
    piped = project.muster("plan", "-", *REQUEST, "--json", stdin=None, input=path.read_text())
    assert piped.stdout == clean


def test_all_mistakes_in_the_table_are_shown_together(project, plan):
    project.write("d.csv", "dataset,size,max_per_gpu\na,0,4\nb,1.500,4\na,7,4\n")
    result = plan(expect=2)
    assert re.findall(r"^d\.csv:(\d):\d+: error", result.stderr, re.M) == ["2", "3", "4"]
    assert result.stdout == ""


@pytest.mark.parametrize(
    "options, reason",
    [
        (["--nodes", 1], "--nodes 1 gives 2 GPUs, but the datasets need 4: one each"),
        (["--nodes", 2], "within max_per_gpu a batch of 400 needs 5"),
        (["--max-gpus", 1], "--max-gpus 1 is too few"),
        (["--max-gpus", 3, "--nodes", 7], "can use 12 GPUs, which does not fill 7 nodes"),
        (["--batch", 5, "--max-batch", 7, "--nodes", 4], "the batch is at least 8"),
        (["--batch", 20, "--max-batch", 20], "no plan reaches a spread of 1.05 with --max-batch"),
        (["--max-gpus", 3, "--spread", 1.001], "no plan reaches a spread of 1.001 with --max-gpus"),
        pytest.param(
            ["--batch", 2_000_000], "but a plan has at most 4,096 GPUs", marks=pytest.mark.long
        ),
    ],
)
def test_an_impossible_request_names_the_limit_and_options_that_work(plan, options, reason):
    message, hint = plan(*options, expect=2).stderr.splitlines()
    assert reason in message
    for remedy in hint.removeprefix("hint: the nearest that works is ").split(", or "):
        warnings = parsed(plan(*options, *remedy.split(), "--json"))["warnings"]
        broken = {warning["id"] for warning in warnings if warning["id"].startswith("over")}
        assert broken <= (set() if "spread" in reason else {"over_spread"})


def test_a_lower_cap_is_offered_where_it_is_nearer(project, plan):
    project.write("d.csv", "dataset,size,max_per_gpu\nbig,1000000,16\nsmall,10000,64\nmid,50000,32")
    options = ["--batch", 128, "--gpus-per-node", 8, "--max-gpus"]
    assert "--max-gpus 7, or --max-gpus 12" in plan(*options, 8, expect=2).stderr
    plan(*options, 7)


def test_given_nodes_are_held_to_the_default_spread(plan):
    assert "over --spread 1.05" in plan("--nodes", 3).stderr
    assert "spread" not in plan("--nodes", 3, "--spread", 9).stderr


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_a_decimal_comma_among_the_weights_makes_a_point_group_thousands(project, plan, separator):
    table = 'dataset|size|max_per_gpu|sample_weight\na|1000|200|2.000\nb|1000|200|"0,5"\n'
    project.write("d.csv", table.replace("|", separator))
    assert column(parsed(plan("--json")), "loss_weight") == [400_000, 100]


@pytest.mark.parametrize(
    "row, words, is_kept",
    [
        ("3000,Grand Total,", "holds totals", False),
        ("3000,Total:,400", "holds totals", False),
        ("3000,Summe,", "holds totals", False),
        ("3000,Total,400", "holds totals", False),
        ("3000,Total-Text,400", "as large as all others together", True),
        ("2900,Total,400", "add up to 3,000", True),
    ],
)
def test_a_last_row_of_totals_is_no_dataset(project, plan, row, words, is_kept):
    project.write("d.csv", f"size,dataset,max_per_gpu\n1000,a,200\n2000,b,200\n{row}\n")
    result = plan("--json")
    assert words in result.stderr
    assert len(parsed(result)["datasets"]) == (3 if is_kept else 2)


def test_the_unihcp_method_warns_of_each_limit_that_it_breaks(project, plan):
    project.write("d.csv", "dataset,size,max_per_gpu\nbig,1000,4\ntiny,1,4\n")
    options = ["--method", "unihcp", "--batch", 5, "--max-batch", 5, "--nodes", 3]
    result = plan(*options, "--json")
    assert [warning["id"] for warning in parsed(result)["warnings"]] == [
        "over_max_per_gpu",
        "zero_batch",
        "other_nodes",
    ]
    assert "'big' gets 5 samples on a GPU that holds 4" in result.stderr
    assert parsed(result)["spread"] is None
    assert "would never end" in plan("--method", "unihcp", "--max-gpus", 2, expect=2).stderr


@pytest.mark.parametrize(
    "options, message",
    [
        (["--epochs", 3], "--iters cannot go with --epochs"),
        (["--spread", 0.05], "5% apart is 1.05"),
        (["--spread", "nan"], "--spread cannot be 'nan'"),
        (["--max-batch", 399], "--max-batch 399 is below --batch 400"),
        (["--up-threshold", 0.15], "only for --method unihcp"),
        (["--nodes", 2049], "at most 4,096 GPUs"),
        (["--batch", 0], "--batch cannot be '0'"),
    ],
)
def test_options_that_make_no_sense_are_refused(plan, options, message):
    assert message in plan(*options, expect=2).stderr


def test_a_table_past_the_limits_is_refused(project, plan):
    project.write(
        "d.csv", "dataset,size,max_per_gpu\n" + "".join(f"d{i},1,1\n" for i in range(1001))
    )
    assert "at most 1,000 datasets" in plan(expect=2).stderr
    assert "larger than 4" in project.muster("plan", "/dev/zero", *REQUEST, expect=2).stderr
