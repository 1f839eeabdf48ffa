"""The largest inputs that are accepted. Anything past one is refused before work starts."""

LOOKS = 200_000
ONE_ARM_SIZE = 1_000_000
TWO_ARM_PATIENTS = 50_000
TWO_ARM_STATES = 600_000_000  # pairs of counts, over all looks, in one exact evaluation
LOOKS_WITHOUT_A_LATTICE = 5_000  # normal and survival designs, and z-boundaries
FORECAST_LOOKS = 100  # of a predictive rule, with an unknown sd or a prior on each normal arm
HEAVY_TAILED_LOOKS = 1_000  # under a Cauchy or t prior
FORECAST_WORK = 10_000_000_000  # looks with a predictive rule x the last look's size, for a binomial count
TWO_ARM_FORECAST_STATES = 120_000_000  # pairs of final counts that a predictive rule reads at once
TWO_ARM_TABLE_PATIENTS = 1_500_000  # summed over the looks of two binary arms, in a boundary table
RULES = 50
PRIOR_PARTS = 50
PRIOR_SHAPE = 1e9
MAGNITUDE = 1e15
TRUTHS = 20_000
SIMULATED_LOOKS = 2_000_000_000  # trials x truths x looks
DESIGN_BYTES = 16 * 2**20
FILE_ROWS = 2_000_000
FILE_BYTES = 100 * 2**20
FILE_COLUMNS = 2_000
FILE_CELLS = 40_000_000
WORKBOOK_CELLS = 10_000_000
WORKBOOK_UNPACKED_BYTES = 400 * 2**20
DRAWS = 10_000_000
TYPED_CHARACTERS = 4_000
GROUP_SEQUENTIAL_LOOKS = 5_000
# The sum over looks of √(information / its increase), to which the work of a boundary is proportional.
GROUP_SEQUENTIAL_DENSITY = 300_000
SIMON_PATIENTS = 1_000
SPENDING_LOOKS = 1_000  # when each look is given a calibrated threshold of its own
MAP_DESIGNS = 2_500
OPTIMAL_PATIENTS = 2_000  # of one binary arm, in an optimal design
OPTIMAL_NORMAL_LOOKS = 100
OPTIMAL_TRUTHS = 200
SAVED_RIVALS = 6
EXACT_EVENTS = 20_000_000
EXACT_STATES = 30_000_000


def check_limit(what: str, value: float, limit: float) -> None:
    """Refuse `value` if it is past `limit`; `what` is a plural, such as "looks"."""
    if value > limit:
        raise ValueError(f"{value:,.0f} {what} is past the limit of {limit:,.0f}.")
