from urllib.parse import parse_qs, urlsplit

import pytest

from monitoring import Design, load_example


def text(app):
    return " ".join(item.value for item in app.markdown).replace("\\", "")


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def test_it_opens_on_an_answer_that_one_click_adopts(open_page):
    app = open_page(
        "search", design=load_example("coin").replace(looks={"last": 200}).to_link(), search_alpha="0.05"
    )
    assert "0.99951" in text(app)
    press(app, "Use this design")
    assert app.session_state["design"].specification.rules[0].probability == 0.99951


def test_a_size_is_adopted_and_stays_on_view(open_page):
    link = load_example("lee-liu").to_link()
    app = open_page("search", design=link, search_part="Sample size", search_alpha="0.1", search_power="0.9")
    press(app, "Find the size")
    press(app, "Use 42 observations")
    assert app.session_state["design"].looks[-1] == 42
    assert "A maximum of 36" in text(app)


@pytest.mark.parametrize("part", ["Calibrate", "Sample size", "Map"])
def test_a_bad_setting_gets_a_sentence(open_page, part):
    app = open_page(
        "search", design=load_example("mortality").to_link(), search_part=part, search_control="high"
    )
    assert "not a number" in app.error[0].value


@pytest.mark.parametrize("part", ["Calibrate", "Sample size", "Map", "Optimal design", "Assurance"])
def test_every_part_opens(open_page, part):
    app = open_page("search", design=load_example("bhat").to_link(), search_part=part)
    assert text(app) or app.info or app.error


def test_a_click_on_the_map_adopts_its_design(visit, settle):
    page = visit("search", design=load_example("lee-liu").to_link(), search_part="Map")
    box = page.get_by_test_id("stVegaLiteChart").bounding_box()
    page.mouse.click(box["x"] + box["width"] - 30, box["y"] + 25)
    page.get_by_text("In use, framed").wait_for()
    settle(page)
    adopted = Design.from_link(parse_qs(urlsplit(page.url).query)["design"][0])
    assert adopted.specification.rules[1].under == 0.4
