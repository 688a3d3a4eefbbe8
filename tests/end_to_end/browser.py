"""Opening a report or an explorer in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

BROKEN_IMAGES = "[...document.images].filter(image => !image.naturalWidth).length"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
PHONE, PAPER = 390, 680
"""The widths in pixels of a phone, and of A4 within margins of 15 mm."""
CUT_OFF = """() => [...document.querySelectorAll('table')].flatMap(table => {
    const room = table.parentElement.getBoundingClientRect(), range = new Range();
    const right = Math.min(room.right, document.documentElement.clientWidth);
    return [...table.querySelectorAll('th, td')].filter(cell => {
        range.selectNodeContents(cell);
        const [box, text] = [cell, range].map(part => part.getBoundingClientRect());
        return box.right > right + 1 || text.right > box.right + 1;
    }).map(cell => cell.textContent);
})"""
BROKEN_NUMBERS = r"""() => [...document.querySelectorAll('td:not(.name)')].flatMap(cell => {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), range = new Range();
    const broken = [], numbers = /(?<!\w)\d+( in \d+)?([.,]\d+)*%?(?!\w)/g;
    for (let text; (text = texts.nextNode()); ) {
        for (const number of text.data.matchAll(numbers)) {
            range.setStart(text, number.index);
            range.setEnd(text, number.index + number[0].length);
            if (range.getClientRects().length > 1) broken.push(number[0]);
        }
    }
    return broken;
})"""


def check_tables_fit(page):
    """On a phone, on paper and on a desktop, no cell is cut off and no number is broken."""
    for media, width in (("screen", PHONE), ("print", PAPER), ("screen", 1200)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(CUT_OFF) == [], (media, width)
        assert page.evaluate(BROKEN_NUMBERS) == [], (media, width)
        assert page.evaluate(OVERFLOW) == 0, (media, width)


@contextmanager
def offline(file, **device):
    """Yield the page, and check afterwards that it asked for nothing and met no error."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(offline=True, **device).new_page()
        page.set_default_timeout(180_000)  # other tests may be keeping every core busy
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.goto(file.as_uri())
        yield page
        asked = {url.partition("#")[0] for url in requests if not url.startswith("data:")}
        assert asked == {file.as_uri()}
        assert not complaints, complaints
        browser.close()


@contextmanager
def opened(report):
    """Yield the report with everything unfolded, and check that it is whole by itself."""
    with offline(report) as page:
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate(BROKEN_IMAGES) == 0
        assert page.locator("script").count() == 0
        check_tables_fit(page)
        for link in page.locator("nav a").all():
            assert page.locator(link.get_attribute("href")).count() == 1
        yield page
