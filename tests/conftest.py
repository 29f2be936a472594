"""Under CI, a test that is skipped for something that CI should have installed has failed."""

import os
import re
import shutil

import pytest

# The reasons for a skip that no installation can take away.
BEYOND_CI = [
    "corpus",
    "this machine (does not allow|has)",
    "not on a disk",
    "set MANUAL_BUILDS=1",
]
if not shutil.which("micromamba"):
    BEYOND_CI += ["Apptainer", r"nvml\.h"]


def fail_if_avoidable(report):
    if not os.environ.get("CI") or not report.skipped or hasattr(report, "wasxfail"):
        return
    _, _, reason = report.longrepr
    if not re.search("|".join(BEYOND_CI), reason):
        report.outcome = "failed"
        report.longrepr = f"CI must install what this test lacks. {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_avoidable((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_avoidable((yield).get_result())
