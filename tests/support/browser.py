"""Debian's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP, TABLET = {"width": 1440, "height": 900}, {"width": 820, "height": 1180}
_PATIENCE_MS = 60_000
_MIDDLE_PIXEL = """image => {
    const context = new OffscreenCanvas(9, 9).getContext("2d");
    if (image.complete && image.naturalWidth) context.drawImage(image, 0, 0, 9, 9);
    return [...context.getImageData(4, 4, 1, 1).data];
}"""


@contextmanager
def chromium(*arguments):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def checked_page(browser, viewport=DESKTOP, **options):
    """It fails on an error in a script, a breach of the content security policy, or a request elsewhere."""
    context, problems = browser.new_context(viewport=viewport, **options), []
    context.set_default_timeout(_PATIENCE_MS)
    page = context.new_page()

    def check_address(request):
        if not request.url.removeprefix("blob:").startswith(
            ("http://127.0.0.1:", "ws://127.0.0.1:", "data:")
        ):
            problems.append(f"a request left the lab: {request.url}")

    page.on("pageerror", lambda error: problems.append(error.stack or error.message))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    page.on("request", check_address)
    page.on("websocket", check_address)
    try:
        yield page
    finally:
        context.close()
        assert problems == []


def visit(page, lab, name="overview"):
    page.goto(f"{lab.url}/#/{name}")


def middle_pixel(image):
    """Of an `img`, as red, green, blue and alpha. All are 0 until it has a picture."""
    return image.evaluate(_MIDDLE_PIXEL)


def photograph(page, stem):
    """Saves STEM-desktop.png and STEM-tablet.png, to be looked at."""
    for name, size in (("tablet", TABLET), ("desktop", DESKTOP)):
        page.set_viewport_size(size)
        page.wait_for_timeout(1000)
        page.screenshot(path=f"{stem}-{name}.png", full_page=True)
