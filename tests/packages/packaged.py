"""What the tests of the packages share."""

import shutil

from harness import REPOSITORY

PACKAGES = REPOSITORY / "build/packages"


def run_demo(project, prefix):
    shutil.copytree(prefix / "share/doc/muster/examples/spirals", project.path / "spirals")
    project.muster("run", "spirals/campaign.yaml")
    rows = project.results("spirals/campaign.yaml", "--steps", "average")
    assert len(rows) == 3
    assert max(row["mean_accuracy"] for row in rows) > 90
