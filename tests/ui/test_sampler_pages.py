"""What the pages on samplers say, and that their steps are scrubbed in the browser."""

import pytest


def words(app):
    return " ".join(element.value for element in [*app.markdown, *app.error])


@pytest.mark.parametrize(
    ("name", "link", "expected"),
    [
        ("grid_approximation", {"t3_part": "Biased coin", "t3_tosses": "HHTH"}, "**0.9046**"),
        ("grid_approximation", {"t3_part": "Biased coin", "t3_tosses": "HxT"}, "Toss 2 is neither"),
        ("grid_approximation", {"t3_part": "When to stop"}, "called biased in 89% of trials"),
        ("rejection_sampling", {}, "The least valid M is 3.4337"),
        ("rejection_sampling", {"t4_bound": "My own", "t4_m": "3.4"}, "at least 3.433695"),
        ("rejection_sampling", {"t4_part": "Cauchy prior"}, "exact posterior mean is 0.809"),
        (
            "metropolis_hastings",
            {"t5_part": "Using the draws", "t5_accepted_only": "true"},
            "2.970, not the true 2.952",
        ),
        ("gibbs_sampler", {"t9_part": "Blocking", "t9_ridge": "0.999"}, "mix too poorly"),
    ],
)
def test_a_link_gives_its_answer(open_page, name, link, expected):
    assert expected in words(open_page(name, **link))


def test_dragging_the_scrubber_shows_that_step(visit):
    page = visit("metropolis_hastings")
    chart = page.get_by_test_id("stVegaLiteChart")
    chart.get_by_text("Step 1: from 2.00").wait_for()
    chart.locator("input[type=range]").fill("40")
    assert "propose" in chart.get_by_text("Step 40: from").text_content()
