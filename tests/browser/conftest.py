import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.jupyter import CHROMIUM_FLAGS, Lab, chromium_path, serving
from tests.conftest import skip_or_fail

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    if chromium_path() is None:
        skip_or_fail("Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with serving(folder) as address:
        yield Lab(browser, folder, address)
