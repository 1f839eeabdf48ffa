"""What the command asks of Streamlit. No server is started."""

import socket
import tomllib

import pytest
from click.testing import CliRunner
from streamlit.web import cli

from monitoring.cli import main
from monitoring.ui.navigation import dashboard_folder


@pytest.fixture
def settings(monkeypatch):
    """The options of `streamlit run`, as Streamlit's own parser reads them."""
    calls = []
    monkeypatch.setattr(cli.main, "main", lambda arguments, **_: calls.append(arguments))

    def run(*options):
        result = CliRunner().invoke(main, ["--no-browser", *options])
        if result.exit_code:
            assert not calls
            return result.output
        given = cli.main_run.make_context("run", calls.pop()[1:]).params
        return {key: value for key, value in given.items() if value not in (None, ())}

    return run


def test_the_default_is_loopback(settings):
    assert set(settings()) == {"target", "server_port"}
    server = tomllib.loads((dashboard_folder() / ".streamlit" / "config.toml").read_text())["server"]
    assert (server["address"], server["allowedHosts"]) == ("127.0.0.1", ["localhost", "127.0.0.1"])


def test_sharing_admits_one_name_and_gives_streamlit_no_cause_to_look_up_another(settings):
    given = settings("--share", "lectern.test")
    assert given["server_address"] == "0.0.0.0"
    assert given["browser_serverAddress"] == "lectern.test"
    assert given["server_allowedHosts"] == ("lectern.test", "localhost", "127.0.0.1")
    assert given["runner_fastReruns"] is False


@pytest.mark.parametrize("host", ["*", "", "0.0.0.0", "http://lectern.test", "lectern.test:8501"])
def test_sharing_needs_a_name_that_visitors_can_type(settings, host):
    assert "--share must be" in settings("--share", host)


def test_a_port_in_use_is_refused(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in settings("--port", str(taken.getsockname()[1]))
