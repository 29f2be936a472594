"""What the tests of the packages share."""

import shutil

from harness import REPOSITORY
from serving import serve

PACKAGES = REPOSITORY / "build/packages"


def run_demo(project, prefix):
    """And opens its live page."""
    shutil.copytree(prefix / "share/doc/muster/examples/spirals", project.path / "spirals")
    project.muster("run", "spirals/campaign.yaml")
    rows = project.results("spirals/campaign.yaml", "--steps", "average")
    assert len(rows) == 3
    assert max(row["mean_accuracy"] for row in rows) > 90

    served = serve(project, "spirals/campaign.yaml")
    assert list(served.keys()) == ["spirals"]
    assert "<h1>" in served.get()
    assert served.stop() == 130
