"""Chromium, signed in to a console, and the few things that tests do in it."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.host.console_rig import PASSWORD
from tests.support import program

PATIENCE_MS = 120_000


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@contextmanager
def signed_in_page(browser, console):
    """Signed in as an admin. A script error, a blocked resource or another origin fails a test."""
    wrong = []
    with browser.new_context(base_url=console.url, ignore_https_errors=True) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: wrong.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and wrong.append(line.text))
        page.on("request", lambda asked: console.url in asked.url or wrong.append(asked.url))
        page.goto("/")
        fill(page, {"Name": "alice", "Password": PASSWORD}, "Sign in")
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        yield page
    assert wrong == []


def fill(page, fields, button):
    for label, text in fields.items():
        page.get_by_role("textbox", name=label).first.fill(text)
    press(page, button)


def press(page, *buttons):
    """Of two with one name, the later is in the dialog that the earlier opened."""
    for button in buttons:
        page.get_by_role("button", name=button, exact=True).last.click()


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
