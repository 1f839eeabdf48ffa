"""A visitor with no browser, who speaks Streamlit's WebSocket protocol to a server on loopback."""

import contextlib
import time
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.server import Server


class Visitor:
    """Each action gives the seconds until the page has been sent whole, and raises if it shows an error."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket, self._page, self._query = socket, "", ""
        self._controls: dict[str, Any] = {}
        self._states: dict[str, WidgetState] = {}
        self.received = b""
        self.text = ""

    async def open(self, page: str, **query: object) -> float:
        self._page, self._query, self._states = page, urlencode(query), {}
        return await self._run()

    async def change(self, label: str, value: float | str, *, then_click: str | None = None) -> float:
        control = self._controls[label]
        state = self._states[control.id] = WidgetState(id=control.id)
        if control.DESCRIPTOR.name == "NumberInput":
            state.double_value = float(value)
        elif control.DESCRIPTOR.name != "Slider":
            state.string_value = str(value)
        elif control.options:
            state.string_array_value.data.append(str(value))
        else:
            state.double_array_value.data.append(float(value))
        return await (self.click(then_click) if then_click else self._run())

    async def click(self, label: str) -> float:
        return await self._run(WidgetState(id=self._controls[label].id, trigger_value=True))

    def has(self, label: str) -> bool:
        return label in self._controls

    async def _run(self, *clicks: WidgetState) -> float:
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self._page, self._query
        request.rerun_script.widget_states.widgets.extend([*self._states.values(), *clicks])
        self._controls, self.received, self.text = {}, b"", ""
        start = time.perf_counter()
        await self._socket.send(request.SerializeToString())
        while True:
            frame = await self._socket.recv(decode=False)
            self.received += frame
            message = ForwardMsg.FromString(frame)
            if message.HasField("page_info_changed"):
                self._query = message.page_info_changed.query_string
            elif message.delta.HasField("new_element"):
                self._read(message.delta.new_element)
            elif (
                message.HasField("script_finished")
                and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return time.perf_counter() - start

    def _read(self, element: Any) -> None:
        kind = element.WhichOneof("type")
        shown = getattr(element, kind)
        if kind == "exception" or (kind == "alert" and shown.format == Alert.ERROR):
            raise RuntimeError(f"The page '{self._page}' shows an error: {shown}")
        if kind == "markdown":
            self.text += f"{shown.body}\n"
        elif hasattr(shown, "id") and hasattr(shown, "label"):
            self._controls.setdefault(shown.label, shown)


@contextlib.asynccontextmanager
async def visiting(server: Server) -> AsyncIterator[Visitor]:
    # Streamlit would look up the machine's public address to judge any Origin but a loopback one.
    address = f"{server.address.replace('http', 'ws')}/_stcore/stream"
    headers = {"Origin": server.address}
    async with connect(
        address, additional_headers=headers, proxy=None, max_size=None, ping_interval=None, open_timeout=60
    ) as socket:
        yield Visitor(socket)
