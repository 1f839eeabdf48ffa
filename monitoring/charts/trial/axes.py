"""The words on a trial chart's axes."""

from monitoring.trials.endpoints.base import Endpoint


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def size_title(endpoint: Endpoint) -> str:
    return capital(endpoint.unit) + " in both arms" * endpoint.two_arms


def truth_title(endpoint: Endpoint) -> str:
    return f"True {endpoint.scale.name}"
