"""The page in a real browser: an installed Chromium or Chrome, or else Playwright's own."""

import re
import shutil
from base64 import b64decode

import pytest

playwright = pytest.importorskip("playwright.sync_api")

LONG = "composition_with_a_very_long_name_" * 2
PHONE, LANDSCAPE_LETTER = 390, 965


@pytest.fixture(scope="module")
def browser():
    installed = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    with playwright.sync_playwright() as driver:
        try:
            yield driver.chromium.launch(executable_path=installed)
        except playwright.Error as error:
            pytest.skip(f"needs a browser: {error.message.splitlines()[0]}")


@pytest.fixture(scope="module")
def tab(browser, shared_sweep):
    controls = {name: {"accuracy": 0.5, "p": 0.01} for name in ("pmi + pos", "shuffled vectors")}
    cost = {"parameters": 123_456_789, "seconds": 1, "memory_mb": 1}
    for name, mistakes, ridge in [("a", 0, "10"), ("b", 4, None), (LONG, 12, "2")]:
        given = {"composition.ridge": ridge} if ridge else {}
        shared_sweep.train(name, range(mistakes), given=given, controls=controls, cost=cost)
    shared_sweep.report(draws=True)
    return browser.new_page()


@pytest.fixture
def page(tab, shared_sweep):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))  # older Playwrights need a function
    tab.set_viewport_size({"width": 1400, "height": 900})
    tab.emulate_media(media="screen")
    tab.goto((shared_sweep.output / "report.html").as_uri())
    yield tab
    assert not errors


def test_after_back_the_list_belongs_to_the_pair_that_the_pickers_name(page):
    page.click("[data-pair='1 2']")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)  # a browser restores forms after it has said that it is done
    pair = {page.input_value("#model-A")[0], page.input_value("#model-B")[0]}
    count = {"ab": 4, "ac": 12, "bc": 8}["".join(sorted(pair))]
    assert page.locator("#phrases tr").count() == count
    assert f"disagree on {count} of 40" in page.inner_text("#tally")


def test_the_search_box_counts_its_matches(page):
    page.click("[data-pair='0 2']")
    page.fill("#search", "CUP 01")
    assert page.locator("#phrases tr").count() == 2
    assert "2 of the 12 contain “cup 01”" in page.inner_text("#tally")


def test_missing_settings_sort_last_either_way(page):
    for order in (["2", "10", "–"], ["10", "2", "–"]):
        page.click("#leaderboard button:text('composition.ridge')")
        assert page.locator("#leaderboard tbody th:nth-child(2)").all_inner_texts() == order


def test_on_a_phone_names_leave_room_for_figures_and_plot_labels_stay_legible(page):
    page.set_viewport_size({"width": PHONE, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    for name in page.locator("tbody th:first-child").all():
        assert name.bounding_box()["width"] < PHONE / 2
    page.wait_for_function("() => document.images[0].naturalWidth < 400")
    source, width = page.evaluate("[document.images[0].currentSrc, document.images[0].width]")
    svg = b64decode(source.partition(",")[2]).decode()
    units_across = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    assert min(map(float, re.findall(r"([\d.]+)px", svg))) * width / units_across > 11


def test_in_print_no_table_is_clipped(page):
    page.set_viewport_size({"width": LANDSCAPE_LETTER, "height": 700})
    page.click("[data-pair='0 2']")
    assert page.locator("#controls table").bounding_box()["width"] > LANDSCAPE_LETTER
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    for frame in page.locator(".scroll").all():
        outer, inner = frame.bounding_box(), frame.locator("table").bounding_box()
        assert inner["width"] <= outer["width"] <= LANDSCAPE_LETTER
        assert inner["height"] <= outer["height"]
