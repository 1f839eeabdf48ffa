from pathlib import Path

from benchmarks import validation


def test_the_validation_page_is_current():
    page = Path(__file__).parents[1] / "docs" / "validation.md"
    assert validation.table() in page.read_text(encoding="utf-8")


def test_every_difference_from_a_published_number_has_its_footnote():
    for check in (*validation.bayesian(), *validation.frequentist()):
        assert (check.rounded != check.published) == check.quantity.endswith(("³", "⁴")), check
