import pytest

from tests.support.browser import checked_page, chromium


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright holds this thread's event loop, which asyncio tests need."""
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with checked_page(browser) as opened:
        yield opened
