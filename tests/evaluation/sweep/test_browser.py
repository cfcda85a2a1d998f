"""The page in a real browser: an installed Chromium or Chrome, or else Playwright's own."""

import re
import shutil
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

playwright = pytest.importorskip("playwright.sync_api")

LONG = "composition_with_a_very_long_name_" * 2
NAMES = ["a, composition.ridge=10", "b", f"{LONG}, composition.ridge=2"]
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
    for name, mistakes, ridge in [("a", 0, "10"), ("b", 4, ""), (LONG, 12, "2")]:
        given = {"composition.ridge": ridge}
        shared_sweep.train(name, range(mistakes), given=given, controls=controls, cost=cost)
    shared_sweep.report(draws=True)
    return browser.new_page()


@pytest.fixture
def page(tab, shared_sweep):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))  # older Playwrights need a function
    tab.set_viewport_size({"width": 1400, "height": 900})
    tab.emulate_media(media="screen", color_scheme="light")
    tab.goto((shared_sweep.output / "report.html").as_uri())
    yield tab
    assert not errors


def cell(page, row, column):
    return page.locator(".grid tbody tr").nth(row).locator("td").nth(column).locator("a")


def state(page):
    """Give the pickers, the headings and length of the phrase list, and the order of the rows."""
    return (
        [page.input_value(f"[name={name}]") for name in ("a", "b", "word")],
        page.locator(".phrases thead th").all_inner_texts()[2:],
        page.locator(".phrases tbody tr").count(),
        [name[0] for name in page.locator("#leaderboard tbody th").all_inner_texts()],
    )


def test_reload_back_and_a_cells_link_keep_the_pair_the_word_and_the_sort(page):
    a, b, c = NAMES
    start = ([a, b, ""], [a, b], 4, ["a", "b", "c"])
    assert state(page) == start
    page.click("#leaderboard [data-key=accuracy]")
    page.click("#leaderboard [data-key=accuracy]")
    cell(page, 1, 2).click()
    page.fill("[name=word]", "CUP 01")
    chosen = ([b, c, "CUP 01"], [b, c], 2, ["c", "b", "a"])
    assert state(page) == chosen
    assert "2 of the 8 contain “cup 01”" in page.inner_text(".tally")
    page.reload()
    assert state(page) == chosen

    page.goto(cell(page, 2, 0).get_attribute("href"))  # as in a new tab
    assert state(page) == ([c, a, "CUP 01"], [c, a], 2, ["c", "b", "a"])
    page.go_back()
    assert state(page) == chosen
    for _ in range(3):
        page.go_back()
    assert state(page) == start


def test_missing_settings_sort_last_either_way(page):
    for order in (["2", "10", "–"], ["10", "2", "–"]):
        page.click("#leaderboard button:text('composition.ridge')")
        assert page.locator("#leaderboard tbody td:last-child").all_inner_texts() == order


def test_figures_download_from_the_page_alone(page, shared_sweep, tmp_path):
    page.goto(Path(shutil.copy(shared_sweep.output / "report.html", tmp_path)).as_uri())
    with page.expect_download() as started:
        page.click("#leaderboard a:text('PDF')")
    assert started.value.suggested_filename == "scores.pdf"
    assert Path(started.value.path()).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_tables_and_plots_follow_the_colour_scheme(page, scheme, is_dark):
    page.emulate_media(color_scheme=scheme)
    for part in ("#leaderboard .scroll", "#leaderboard img", ".picker"):
        pixels = imread(BytesIO(page.locator(part).screenshot()))[..., :3]
        assert (pixels.mean() < 0.5) == is_dark
        assert np.ptp(pixels.mean(-1)) > 0.6


def test_on_a_phone_pinned_cells_name_the_rows_and_cover_nothing(page):
    page.set_viewport_size({"width": PHONE, "height": 800})
    assert page.locator("#leaderboard tbody th").all_inner_texts() == NAMES
    is_on_top = """element => {
        const { left, right, top, height } = element.getBoundingClientRect();
        const at = (x) => document.elementFromPoint(x, top + height / 2);
        return element.contains(at(left + 1)) && element.contains(at(right - 1));
    }"""
    page.keyboard.press("Tab")
    for button in reversed(page.locator("#leaderboard th button").all()):
        button.focus()
        assert button.evaluate(is_on_top), button.inner_text()
    phrases = page.locator(".phrases").bounding_box()
    assert phrases["x"] + phrases["width"] <= PHONE


def test_on_a_phone_names_leave_room_for_figures_and_plot_labels_stay_legible(page):
    page.set_viewport_size({"width": PHONE, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    for name in page.locator("table:not(.phrases) tbody th").all():
        assert name.bounding_box()["width"] < PHONE / 2
    page.wait_for_function("() => document.images[0].naturalWidth < 400")
    source, width = page.evaluate("[document.images[0].currentSrc, document.images[0].width]")
    svg = b64decode(source.partition(",")[2]).decode()
    units_across = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    assert min(map(float, re.findall(r"([\d.]+)px", svg))) * width / units_across > 11


def test_in_print_no_table_is_clipped(page):
    page.set_viewport_size({"width": LANDSCAPE_LETTER, "height": 700})
    cell(page, 0, 2).click()
    assert page.locator("#controls table").bounding_box()["width"] > LANDSCAPE_LETTER
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    for frame in page.locator(".scroll").all():
        outer, inner = frame.bounding_box(), frame.locator("table").bounding_box()
        assert inner["width"] <= outer["width"] <= LANDSCAPE_LETTER
        assert inner["height"] <= outer["height"]
