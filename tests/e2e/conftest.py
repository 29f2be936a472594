import signal

import pytest

pytest.register_assert_rewrite("harness", "mishaps")

from harness import Project  # noqa: E402

# Under nohup or in the background these are ignored, and so they would be in all that tests start.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve())
    yield project
    project.close()
