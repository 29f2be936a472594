import itertools
import signal
import sys

import pytest

# Each worker rewrites the assertions of every file, unless it finds them in __pycache__.
sys.dont_write_bytecode = False

pytest.register_assert_rewrite("harness", "mishaps")

from harness import Project  # noqa: E402
from scratch import scratch_folder  # noqa: E402

# Under nohup or in the background these are ignored, and so they would be in all that tests start.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture
def project(tmp_path, request):
    session, earlier = request.session, request.session.testsfailed
    with scratch_folder(request.path, tmp_path, lambda: session.testsfailed > earlier) as folder:
        project = Project(folder)
        yield project
        project.close()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Of a failure in CI, only the output is left."""
    report = (yield).get_result()
    if report.failed and report.when == "call":
        for project in {value for value in item.funcargs.values() if isinstance(value, Project)}:
            report.sections.append(("The project", project.evidence()))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Spreads the tests marked `early` over the first quarter, which xdist deals out at once.

    Each worker gets a stretch of that quarter, so at the very front they would all go to one.
    The marked tests of one file stay together, since they may share a fixture.
    """
    if not hasattr(config, "workerinput"):
        return
    early = [item for item in items if item.get_closest_marker("early")]
    groups = [list(group) for _, group in itertools.groupby(early, lambda item: item.path)]
    stride = len(items) // 4 // max(len(groups), 1)
    items[:] = [item for item in items if not item.get_closest_marker("early")]
    for number, group in enumerate(groups):
        items[number * stride : number * stride] = group
