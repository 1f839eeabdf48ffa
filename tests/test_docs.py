"""The manual's examples run, give the output and the numbers that it quotes, and its links lead somewhere.

A page's blocks run in order, in one folder and one namespace. A `text` block in a tutorial is an excerpt of
what the block before it printed. A whole design is saved under the last file name that the prose gave.
"""

import contextlib
import io
import re
import shlex
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from monitoring import Design
from monitoring.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)\)")
DECIMAL = r"\d+\.\d+"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def run_commands(block):
    printed = ""
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True) if line.startswith("monitoring ") else []
        # Without a subcommand, it serves the dashboard.
        if len(words) < 2 or words[1].startswith("-"):
            continue
        arguments, target = (words[1:-2], words[-1]) if words[-2] == ">" else (words[1:], None)
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        if target:
            Path(target).write_bytes(result.stdout_bytes)
        printed += result.stdout
    return printed


def run_page(text, *, excerpts):
    """Everything that the page's blocks print."""
    names, printed = {}, []
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(body, names)
            printed.append(output.getvalue())
        elif language == "toml" and "[endpoint]" in body and "[[rules]]" in body:
            Design.from_toml(body).save(
                ["design.toml", *re.findall(r"`(\w+\.toml)`", text[: block.start()])][-1]
            )
        elif language == "csv":
            Path("trial.csv").write_text(body, encoding="utf-8")
        elif language == "text" and excerpts:
            for line in body.splitlines():
                assert f" {' '.join(line.split())} ".strip() in " ".join(printed[-1].split()), printed[-1]
        else:
            printed.append(run_commands(body))
    return "\n".join(printed)


def unsupported(prose, evidence):
    """The decimals in `prose` that are no rounding of a number in `evidence`, or of it as a percentage."""
    values = [float(word) for word in re.findall(DECIMAL, evidence)]
    return [
        word
        for word in re.findall(DECIMAL, prose)
        if word
        not in {f"{value * unit:.{len(word.split('.')[1])}f}" for value in values for unit in (1, 100)}
    ]


@each_page
def test_the_examples_run_and_give_what_is_quoted(page, tmp_path, monkeypatch, open_page):
    monkeypatch.chdir(tmp_path)
    text, tutorial = page.read_text(encoding="utf-8"), page.parent.name == "tutorials"
    evidence = run_page(text, excerpts=tutorial)
    if not tutorial or page.name == "README.md":
        return
    evidence += " ".join(body for language, body in BLOCK.findall(text) if language != "text")
    for link in map(urlsplit, LINK.findall(text)):
        if link.hostname == "localhost":
            shown = open_page(link.path.strip("/"), **dict(parse_qsl(link.query)))
            evidence += " ".join(part.value for part in shown.markdown)
    assert not unsupported(BLOCK.sub("", text), evidence)


def test_a_wrong_number_or_command_is_caught():
    assert unsupported("9.5%, 0.10 and 9.6%", "0.0954") == ["9.6"]
    with pytest.raises(AssertionError):
        run_page("```python\nprint(0.25)\n```\n```text\n0.26\n```", excerpts=True)
    with pytest.raises(AssertionError):
        run_page("```sh\nmonitoring evaluate coin --truths 0.5\n```", excerpts=False)


@each_page
def test_relative_links_resolve(page):
    for link in map(urlsplit, LINK.findall(BLOCK.sub("", page.read_text(encoding="utf-8")))):
        if link.scheme:
            continue
        target = page.parent / link.path if link.path else page
        assert target.exists(), link.path
        if link.fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert link.fragment in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
