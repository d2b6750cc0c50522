import pytest

from tests.support.browser import DESKTOP, checked_page, chromium

_LEAVE = """async () => {
    (await import("/console/api/visit.js")).leave();
    for (const part of document.querySelectorAll("main, #toasts")) part.replaceChildren();
    history.replaceState(null, "", "#/");
    sessionStorage.removeItem("camera");
}"""


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright holds this thread's event loop, which asyncio tests need."""
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def viewport():
    return DESKTOP


@pytest.fixture(scope="module")
def tab(browser, viewport):
    """The tests of a file share one, since loading the console costs more than most of them do."""
    with checked_page(browser, viewport) as opened:
        yield opened


@pytest.fixture
def page(tab, viewport):
    yield tab
    tab.evaluate(_LEAVE)
    tab.set_viewport_size(viewport)


@pytest.fixture
def fresh_page(browser):
    with checked_page(browser) as opened:
        yield opened
