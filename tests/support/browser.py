"""Debian's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP, TABLET = {"width": 1440, "height": 900}, {"width": 820, "height": 1180}
NARROW = {"width": 560, "height": 1000}
"""A camera's picture is drawn as large as it is shown, which is dear without a GPU."""
_PATIENCE_MS = 60_000
_MIDDLE_PIXEL = """image => {
    const context = new OffscreenCanvas(9, 9).getContext("2d");
    if (image.complete && image.naturalWidth) context.drawImage(image, 0, 0, 9, 9);
    return [...context.getImageData(4, 4, 1, 1).data];
}"""
_NOTICE = """text => {
    const look = () => document.body.textContent.includes(text) && (window.noticed ??= new Set()).add(text);
    new MutationObserver(look).observe(document.body, {subtree: true, childList: true, characterData: true});
}"""


@contextmanager
def chromium(*arguments, program="chromium-headless-shell"):
    """The shell is the same engine without the browser's own windows, at under half the cost."""
    if not (path := shutil.which(program)):
        pytest.skip(f"needs {program} on PATH")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=arguments)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def checked_page(browser, viewport=DESKTOP, **options):
    """It fails on an error in a script, a breach of the content security policy, or a request elsewhere."""
    context, problems = browser.new_context(viewport=viewport, reduced_motion="reduce", **options), []
    context.set_default_timeout(_PATIENCE_MS)
    page = context.new_page()

    def check_address(request):
        if not request.url.removeprefix("blob:").startswith(
            ("http://127.0.0.1:", "ws://127.0.0.1:", "data:")
        ):
            problems.append(f"a request left the lab: {request.url}")

    page.on("pageerror", lambda error: problems.append(error.stack or error.message))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    page.on("requestfailed", lambda request: print(request.url, request.failure))  # shown if the test fails
    page.on("request", check_address)
    page.on("websocket", check_address)
    try:
        yield page
    finally:
        context.close()
        assert problems == []


def visit(page, lab, name="overview"):
    page.goto(f"{lab.url}/#/{name}")


@contextmanager
def shows_for_a_while(page, text):
    """What is done within brings this text up. It may be gone again before a busy machine would look."""
    page.evaluate(_NOTICE, text)
    yield
    page.wait_for_function("text => window.noticed?.has(text)", arg=text)


def middle_pixel(image):
    """Of an `img`, as red, green, blue and alpha. All are 0 until it has a picture."""
    return image.evaluate(_MIDDLE_PIXEL)


def photograph(page, stem):
    """Saves STEM-desktop.png and STEM-tablet.png, to be looked at."""
    for name, size in (("tablet", TABLET), ("desktop", DESKTOP)):
        page.set_viewport_size(size)
        page.wait_for_timeout(1000)
        page.screenshot(path=f"{stem}-{name}.png", full_page=True)
