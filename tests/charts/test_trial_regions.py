"""What is drawn as a stop region is one."""

import pytest

from monitoring import example_names, load_example
from monitoring.charts.trial.regions import regions_chart


@pytest.mark.parametrize("axis", ["estimate", "statistic"])
@pytest.mark.parametrize("name", [name for name in example_names() if name != "mortality"])
def test_a_path_lies_in_its_decisions_region_only_at_its_end(name, axis):
    design = load_example(name)
    paths = design.simulate([design.question.null], trials=30, rng=1).paths()
    data = regions_chart(design.section(), paths=paths, axis=axis).data
    points = data["paths"].reset_index().merge(data["regions"], on="n", suffixes=("", "_there"))
    inside = points.query("low < high and low <= value <= high")
    ends = inside[inside["index"].isin(data["ends"].index)]
    assert len(ends) == 30
    assert (ends["decision"] == ends["decision_there"]).all()
    # An early estimate past the window is drawn at its edge.
    others = inside.drop(ends.index)
    assert others["value"].isin(data["window"]["value"]).all()


def test_many_looks_are_thinned():
    design = load_example("coin").replace(looks={"last": 3000})
    looks = regions_chart(design.section()).data["regions"]["n"]
    assert looks.nunique() <= 500
    assert looks.max() == 3000
