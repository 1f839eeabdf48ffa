"""A newcomer's first minutes, in a real browser."""

import pytest

from monitoring import load_design, load_example

expect = pytest.importorskip("playwright.sync_api").expect


def test_from_the_coin_to_a_design_of_ones_own(visit, settle, tmp_path):
    page = visit()
    answer = page.locator(".st-key-takeaway")
    expect(answer).to_contain_text("A fair coin is called biased in 89% of trials")

    for rule in (0, 1):
        threshold = page.get_by_role("textbox", name="Exceeds").nth(rule)
        threshold.fill("0.9987654321")
        threshold.press("Enter")
        settle(page)
    expect(answer).not_to_contain_text("89%")
    changed = answer.inner_text()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
    saved = load_design(download.value.path())
    assert [rule.probability for rule in saved.specification.rules] == [0.9987654321, 0.9987654321, 0.95]

    page.get_by_role("button", name="Link").first.click()
    link = page.get_by_test_id("stPopoverBody").locator("code").inner_text()
    friend = visit(design=link.split("?design=")[1])
    assert link.replace("/?", "?") == page.url.replace("/?", "?")
    assert friend.locator(".st-key-takeaway").inner_text() == changed

    load_example("bhat").save(tmp_path / "trial.toml")
    friend.get_by_test_id("stPopoverButton").filter(has_text="Open").click()
    friend.locator("input[type=file]").set_input_files(tmp_path / "trial.toml")
    expect(friend.locator(".st-key-takeaway")).to_contain_text("If the hazard ratio is 1", timeout=30_000)
    friend.keyboard.press("Escape")
    friend.get_by_role("link", name="Simulate").click()
    expect(friend.locator(".st-key-takeaway")).to_contain_text("At a true hazard ratio of 1", timeout=30_000)


def test_a_replay_is_scrubbed_in_the_browser(visit):
    page = visit("simulate", sim_view="One trial, step by step")
    page.locator("form.vega-bindings input").fill("2")
    expect(page.get_by_test_id("stVegaLiteChart")).to_contain_text("After 2 observations")
