import pytest

from monitoring import load_example
from monitoring.search.rescale import rescaled

RULES = [
    {"decision": "success", "all": [{"above": 0.3, "probability": 0.99}, {"above": 0.5, "probability": 0.6}]},
    {"decision": "a", "between": [-0.3, 0.4], "probability": 0.5},
    {"decision": "b", "z_at_most": [-2, -1.5, -1], "null": 0.1},
    {"decision": "c", "boundary": "pocock", "alpha": 0.05, "null": 0.2, "direction": "above"},
    {"decision": "d", "bayes_factor": 3, "null": 0.6, "direction": "below"},
    {"decision": "e", "sprt": "null", "null": 0.1, "alternative": 0.7, "alpha": 0.05, "power": 0.9},
    {"decision": "f", "at_most": [5, 12, 20]},
]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["decision"])
def test_an_efficacy_and_a_ratio_stop_the_same_trials(rule):
    design = load_example("bnt162b2").replace(looks=[30, 60, 90], rules=[rule], planning={"alternative": 0.6})
    ratio = rescaled(design, "ratio").design
    chances = design.operating_characteristics([0, 0.4]).chances
    assert chances[:, 0].max() > 0.01
    assert ratio.operating_characteristics([1, 0.6]).chances == pytest.approx(chances, abs=1e-12)
    assert ratio.question.alternative == 0.4
    assert rescaled(ratio, "efficacy").design == design


@pytest.mark.parametrize(("effect", "alternative"), [("ratio", 2 / 3), ("odds-ratio", 0.25 * 7 / 3)])
def test_superiority_is_the_same_rule_on_every_scale(effect, alternative):
    design = load_example("mortality").replace(looks=[40, 80])
    other = rescaled(design, effect).design
    assert (other.question.null, other.question.alternative) == pytest.approx((1, alternative), abs=1e-6)
    assert other.protocol_table().equals(design.protocol_table())


def test_a_margin_is_carried_at_the_planned_control_rate():
    def with_margin(margin):
        return load_example("mortality").replace(
            rules=[{"decision": "a", "below": margin, "probability": 0.9}]
        )

    assert rescaled(with_margin(0.06), "ratio").design.specification.rules[0].below == 1.2
    with pytest.raises(ValueError, match="matches no risk ratio"):
        rescaled(with_margin(-0.4), "ratio")
