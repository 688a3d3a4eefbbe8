"""Opening a report or an explorer in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

BROKEN_IMAGES = "[...document.images].filter(image => !image.naturalWidth).length"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@contextmanager
def offline(file):
    """Yield the page, and check afterwards that it asked for nothing and met no error."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(offline=True).new_page()
        page.set_default_timeout(180_000)  # other tests may be keeping every core busy
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.goto(file.as_uri())
        yield page
        assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
        assert not complaints, complaints
        browser.close()


@contextmanager
def opened(report):
    """Yield the report with everything unfolded, and check that it is whole by itself."""
    with offline(report) as page:
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate(BROKEN_IMAGES) == 0
        assert page.locator("script").count() == 0
        for width in (400, 1200):
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate(OVERFLOW) == 0
        for link in page.locator("nav a").all():
            assert page.locator(link.get_attribute("href")).count() == 1
        yield page
