"""The kinds of outcome that a trial can have, one file each behind `Endpoint`."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag

from monitoring.trials.endpoints.base import Endpoint
from monitoring.trials.endpoints.binary import Binary
from monitoring.trials.endpoints.count import Count
from monitoring.trials.endpoints.normal import NormalMean
from monitoring.trials.endpoints.time_to_event import TimeToEvent
from monitoring.trials.endpoints.two_arm_binary import TwoArmBinary
from monitoring.trials.endpoints.two_arm_count import TwoArmCount
from monitoring.trials.endpoints.two_arm_normal import TwoArmNormal
from monitoring.trials.fields import listing

ENDPOINTS: dict[str, type[Endpoint]] = {
    "binary": Binary,
    "count": Count,
    "normal": NormalMean,
    "two-arm-binary": TwoArmBinary,
    "two-arm-count": TwoArmCount,
    "two-arm-normal": TwoArmNormal,
    "time-to-event": TimeToEvent,
}


def _kind(value: Any) -> str:
    return f"<{value.get('kind') if isinstance(value, dict) else getattr(value, 'kind', None)}>"


AnyEndpoint = Annotated[
    Annotated[Binary, Tag("<binary>")]
    | Annotated[Count, Tag("<count>")]
    | Annotated[NormalMean, Tag("<normal>")]
    | Annotated[TwoArmBinary, Tag("<two-arm-binary>")]
    | Annotated[TwoArmCount, Tag("<two-arm-count>")]
    | Annotated[TwoArmNormal, Tag("<two-arm-normal>")]
    | Annotated[TimeToEvent, Tag("<time-to-event>")],
    Discriminator(
        _kind,
        custom_error_type="kind",
        custom_error_message=f"kind must be {listing(list(ENDPOINTS), 'or')}",
    ),
]
