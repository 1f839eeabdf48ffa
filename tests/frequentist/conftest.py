import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def published():
    return load("published")


@pytest.fixture(scope="session")
def peers():
    return load("peers")


def pytest_generate_tests(metafunc):
    if "reference_design" in metafunc.fixturenames:
        metafunc.parametrize("reference_design", load("boundaries")["cases"])
    if "rpact_analysis" in metafunc.fixturenames:
        metafunc.parametrize("rpact_analysis", load("peers")["analyses"])
