import contextlib
import shutil

import pytest
from browser import Browser


def start_browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    return contextlib.closing(Browser(program, tmp_path_factory.mktemp("browser")))


@pytest.fixture(scope="module")
def shared_browser(tmp_path_factory):
    with start_browser(tmp_path_factory) as browser:
        yield browser


@pytest.fixture
def browser(shared_browser, project):
    """A live page is left before its server ends, so that its errors reach no later test."""
    yield shared_browser
    shared_browser.open("about:blank")


@pytest.fixture
def own_browser(tmp_path_factory):
    """For a test that leaves the browser unfit for others."""
    with start_browser(tmp_path_factory) as browser:
        yield browser
