"""The wheel, installed outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The options with which a process uses the installed copy."""
    site = tmp_path_factory.mktemp("site")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, Path(__file__).parents[1]], check=True)
    return {"cwd": site / "bin", "env": os.environ | {"PYTHONPATH": str(site)}}


def test_it_adds_one_package_that_loads_no_dashboard(installed):
    site = installed["cwd"].parent
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"monitoring", "bin"}
    script = "import monitoring, sys; print(monitoring.__file__); print(*sys.modules)"
    where, modules = subprocess.check_output(
        [sys.executable, "-c", script], text=True, **installed
    ).splitlines()
    assert Path(where).is_relative_to(site)
    assert not {"streamlit", "altair", "scipy.stats", "scipy.optimize"} & set(modules.split())


def test_the_command_has_its_examples_and_its_report_template(installed, tmp_path):
    command = [sys.executable, "monitoring"]
    printed = subprocess.check_output([*command, "evaluate", "coin", "--truth", "0.5", "--json"], **installed)
    assert json.loads(printed)["table"][0]["heads"] == pytest.approx(0.44569669)
    subprocess.run([*command, "report", "lee-liu", "-o", tmp_path / "report.html"], check=True, **installed)
    assert "Lee and Liu" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_command_serves_the_dashboard_with_its_settings(installed, serve, chromium, settle):
    with (
        serve([sys.executable, "monitoring", "--no-browser", "--port"], **installed) as address,
        chromium.new_context() as visitor,
    ):
        page = visitor.new_page()
        page.set_default_timeout(60_000)
        page.goto(address)
        settle(page)
        assert "called biased in 89% of trials" in page.inner_text("body")
        # Streamlit shows this button unless the project's config file is found.
        assert page.get_by_role("button", name="Deploy").count() == 0
