import pytest

from monitoring.wording import percent


@pytest.mark.parametrize(
    ("chance", "text"),
    [
        (0.891, "89%"),
        (0.8966, "89.7%"),
        (0.7996, "79.96%"),
        (0.0253, "2.53%"),
        (0.0249, "2.5%"),
        (0.8, "80%"),
    ],
)
def test_a_chance_is_never_rounded_to_a_target_that_it_misses(chance, text):
    assert percent(chance) == text
