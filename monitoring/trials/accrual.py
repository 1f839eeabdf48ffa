"""How patients enter and how long outcomes take, and so when each look is expected. Time is in months."""

import datetime
from typing import Annotated

import numpy as np
from pydantic import Field

from monitoring.arrays import Floats, floats
from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.endpoints.time_to_event import TimeToEvent
from monitoring.trials.fields import Model, Number, Positive, number


class Accrual(Model):
    """`rate` patients a month. `dropout` is the share that would be lost in 12 months, events aside."""

    rate: Positive
    delay: Annotated[Number, Field(ge=0)] = 0.0
    start: datetime.date | None = None
    patients: Positive | None = None
    control_median: Positive | None = None
    dropout: Annotated[Number, Field(ge=0, lt=1)] = 0.0

    def check(self, endpoint: Endpoint, last: float) -> None:
        if endpoint.outcome_kind == "count":
            raise ValueError("it needs looks that count patients, or a time-to-event endpoint")
        if not isinstance(endpoint, TimeToEvent):
            if self.patients or self.control_median or self.dropout:
                raise ValueError("patients, control_median and dropout are for the time-to-event endpoint")
        elif self.patients is None or self.control_median is None:
            raise ValueError("a time-to-event endpoint needs patients and control_median")
        elif self.patients < last:
            raise ValueError(f"{number(self.patients)} patients cannot have {number(last)} events")

    def timeline(self, endpoint: Endpoint, sizes: Floats, truths: Floats) -> tuple[Floats, Floats]:
        """The expected month and enrolment at each look (columns) for each truth (rows).

        The month is infinite where dropout leaves too few expected events.
        """
        if isinstance(endpoint, TimeToEvent):
            months = self._months_to_events(endpoint.treated_share, sizes, truths[:, None]) + self.delay
        else:
            months = np.tile(sizes / self.rate + self.delay, (len(truths), 1))
        return months, np.minimum(months * self.rate, self.patients or sizes[-1])

    def _months_to_events(self, treated_share: float, events: Floats, hazard_ratio: Floats) -> Floats:
        """Uniform entry, with exponential survival and dropout."""
        hazard, loss = np.log(2) / floats(self.control_median or 0), -np.log1p(-self.dropout) / 12

        def expected(month: Floats) -> Floats:
            entering, total = np.minimum(month, (self.patients or 0) / self.rate), floats(0)
            for share, own in ((treated_share, hazard * hazard_ratio), (1 - treated_share, hazard)):
                leaving = own + loss
                waiting = np.exp(leaving * (entering - month)) * -np.expm1(-leaving * entering) / leaving
                total = total + self.rate * share * own / leaving * (entering - waiting)
            return total

        low, high = np.full((2, len(hazard_ratio), len(events)), [[[-20.0]], [[20.0]]])
        for _ in range(50):
            middle = (low + high) / 2
            early = expected(np.exp(middle)) < events
            low, high = np.where(early, middle, low), np.where(early, high, middle)
        return np.where(high < 20, np.exp(high), np.inf)
