"""The HTML report in Chromium. With SCREENSHOTS set to a folder, pictures of it go there."""

import os
import shutil
import subprocess

import pytest
from kit import KIT, ROOT
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, complaints = browser.new_page(viewport={"width": 1200, "height": 900}), []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or complaints.append(request.url))
        yield page
        assert complaints == []


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


@pytest.mark.parametrize(("scheme", "background"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 23, 28)")])
def test_the_matrix_filters_and_opens_by_keyboard(page, tmp_path, scheme, background):
    subprocess.run([KIT, "demo", "-o", tmp_path / "demo.html"], check=True, capture_output=True)
    page.emulate_media(color_scheme=scheme)
    page.goto((tmp_path / "demo.html").as_uri())
    expect(page.locator("body")).to_have_css("background-color", background)
    expect(page.get_by_role("columnheader")).to_have_text(
        ["case", "correct", "no-done", "merged-calls", "hidden-cut-off"]
    )
    picture(page, f"matrix-{scheme}")

    page.locator(".finding", has_text="index-reused").get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text("FAIL: parallel-tool-calls")
    page.keyboard.press("Escape")

    page.get_by_role("searchbox").fill("index-reused")
    expect(page.get_by_role("rowheader")).to_have_text(["parallel-tool-calls"])
    for _ in range(7):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    for text in (
        "FAIL: parallel-tool-calls",
        "^ error:",
        "merges the two calls",
        "Actual transcript",
        "Arrivals",
        "Reproduce",
    ):
        expect(dialog).to_contain_text(text)
    picture(page, f"cell-{scheme}")
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_text("FAIL")

    page.get_by_role("searchbox").fill("")
    page.get_by_role("checkbox", name="pass").uncheck()
    expect(page.get_by_role("rowheader")).to_have_text(
        ["text", "parallel-tool-calls", "token-limit", "token-limit-renamed"]
    )


def test_markup_in_a_stream_stays_text(page, tmp_path):
    markup = "</template></pre><img src=x onerror=document.title='run'><script>document.title='run'</script>"
    capture = tmp_path / "<b>.sse"
    capture.write_text((ROOT / "fixtures/openai-chat/text.role-missing.sse").read_text().replace("It is ", markup))
    subprocess.run([KIT, "check", capture, "-o", tmp_path / "report.html"], capture_output=True, check=False)
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_role("button", name="FAIL").click()
    expect(page.get_by_role("dialog")).to_contain_text(markup)
    assert (page.locator("img, th b").count(), page.locator("script").count()) == (0, 1)
    assert page.title() != "run"
