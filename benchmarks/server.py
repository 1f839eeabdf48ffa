"""A Streamlit server of the benchmark's own, on a free loopback port."""

import contextlib
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"


@dataclass(frozen=True)
class Server:
    address: str
    process_id: int


@contextlib.contextmanager
def serving(script: Path = ROOT / "app.py", *, settings: Sequence[str] = ()) -> Iterator[Server]:
    """Any script is served with the dashboard's settings, which Streamlit finds in the working folder."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}", *settings]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 90
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Streamlit did not start on port {port}.")
                time.sleep(0.1)
            yield Server(f"http://{HOST}:{port}", process.pid)
        finally:
            process.kill()


def _listening(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_connection((HOST, port), timeout=1):
        return True
    return False
