"""A design's priors."""

from monitoring.arrays import floats
from monitoring.charts.chart import Chart
from monitoring.charts.density import density_chart
from monitoring.charts.style import HEIGHT
from monitoring.charts.trial.axes import capital
from monitoring.inference.distributions import Distribution
from monitoring.trials.design import Design
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_count import TwoArmCount
from monitoring.trials.priors import beta_mixture


def prior_chart(design: Design, *, height: int = HEIGHT) -> Chart | None:
    """The design's prior and any rule's own, on the scale on which they are stated. None if all are flat."""
    endpoint, nothing = design.endpoint, design.endpoint.planned(floats(0))
    priors, title, marks = {"Prior": endpoint.prior}, capital(endpoint.scale.name), {}
    if isinstance(endpoint, TwoArmBinary) and endpoint.control_prior is not None:
        priors = {"Treatment": endpoint.prior, "Control": endpoint.control_prior}
    priors |= {f"For “{rule.decision}”": rule.prior for rule in design.specification.rules if rule.prior}
    curves: dict[str, Distribution]
    if isinstance(endpoint, TwoArmBinary | TwoArmCount):
        title = "Rate in an arm" if endpoint.space == "plane" else "Treatment arm's share of events"
        curves = {name: beta_mixture(prior) for name, prior in priors.items()}
    else:
        under = {name: endpoint.with_prior(prior) for name, prior in priors.items()}
        curves = {name: one.posterior(nothing) for name, one in under.items() if one.proper(nothing)}
        marks = {"null": design.question.null}
    return density_chart(curves, x_title=title, marks=marks, height=height) if curves else None
