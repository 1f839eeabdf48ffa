import re
from pathlib import Path

from monitoring import limits


def test_the_page_states_every_limit():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = {
        name: int(value.replace(",", "")) for value, name in re.findall(r"\| ([\d,]+) \| `(\w+)`", page)
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}
