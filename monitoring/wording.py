"""How a chance reads in a sentence, the same in Python, the commands and the pages."""

_TARGETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2)


def percent(chance: float) -> str:
    """For a sentence: 89%, 2.5%, 0.42%, 99.3%. It never rounds to 0% or 100%, or to a target it misses."""
    nearer = min(chance, 1 - chance)
    if nearer < 0.0001:
        return "under 0.01%" if chance < 0.5 else "over 99.99%"
    digits = 0 if nearer >= 0.1 else 1 if nearer >= 0.01 else 2
    # An error of 2.53% is not 2.5%, nor a power of 89.7% one of 90%.
    while digits < 3 and nearer > round(nearer, digits + 2) + 1e-9 and round(nearer, digits + 2) in _TARGETS:
        digits += 1
    return f"{chance:.{digits}%}"
