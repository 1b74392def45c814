"""Thirty viewers on loopback. They speak the page's protocol: thirty browsers would not fit."""

import asyncio
import json
import random
import re
import statistics
import time
import uuid

from jupyter_server.services.kernels.connection.base import deserialize_binary_message
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from benchmarks.harness import Row
from prviz.explorers.common import StepSize
from tests.browser import driving

VIEWERS = 30


class Viewer:
    def send(self, kind, **content):
        header = {"msg_type": kind, "msg_id": uuid.uuid4().hex, "session": "", "version": "5.3"}
        message = {"channel": "shell", "header": header, "parent_header": {}}
        message["metadata"] = {"version": "1.0.0"}  # of the widgets' control protocol
        self.socket.write_message(json.dumps(message | {"content": content}))

    def tell_canvas(self, **content):
        self.send("comm_msg", comm_id=self.canvas, data={"method": "custom", "content": content})

    async def receive(self, wanted):
        while True:
            raw = await self.inbox.get()
            message = json.loads(raw) if isinstance(raw, str) else deserialize_binary_message(raw)
            if wanted(data := message["content"].get("data", {})):
                return data

    async def scene(self):
        data = await self.receive(lambda data: data.get("content", {}).get("type") == "scene")
        self.tell_canvas(type="drawn", serial=data["content"]["serial"])
        return data["content"]

    async def join(self, server):
        start = time.perf_counter()
        page = await AsyncHTTPClient(max_clients=VIEWERS).fetch(server.link, request_timeout=180)
        kernel = re.search(r'"kernelId": "([\w-]+)"', page.body.decode())[1]
        address = server.link.replace("http", "ws", 1).replace(
            "/?", f"/api/kernels/{kernel}/channels?"
        )
        self.inbox = asyncio.Queue()
        self.socket = await websocket_connect(address, on_message_callback=self.inbox.put_nowait)
        control = uuid.uuid4().hex
        self.send("comm_open", comm_id=control, target_name="jupyter.widget.control", data={})
        self.send("comm_msg", comm_id=control, data={"method": "request_states"})
        widgets = (await self.receive(lambda data: "states" in data))["states"]
        self.canvas = next(
            k for k, w in widgets.items() if "class Board" in w["state"].get("_esm", "")
        )
        self.slider = next(
            k for k, w in widgets.items() if w["state"].get("tooltip") == "η step size"
        )
        self.tell_canvas(type="hello")
        await self.scene()
        return time.perf_counter() - start

    async def move(self, count, pause):
        """Times from a move of η to the arrival of its whole run. The forecast comes later."""
        times = []
        for index in range(count):
            await asyncio.sleep(pause * random.uniform(0, 2))
            start = time.perf_counter()
            update = {"method": "update", "state": {"value": 13 + index % 8}}
            self.send("comm_msg", comm_id=self.slider, data=update)
            answer = f"step_size={StepSize.__metadata__[0].stops[13 + index % 8]:g}&"
            scene = await self.scene()
            while answer not in scene["query"] or scene["message"] == "Running…":
                scene = await self.scene()
            times.append(1000 * (time.perf_counter() - start))
        return times


async def lecture(server):
    viewers = [Viewer() for _ in range(VIEWERS)]
    joins = await asyncio.gather(*(viewer.join(server) for viewer in viewers))
    rows = [Row("Thirty viewers join at once: the last is in after", max(joins), "s")]
    await asyncio.sleep(5)
    for job, pause in {"each moving η once a second": 1, "all dragging without pause": 0}.items():
        times = [
            t for ts in await asyncio.gather(*(v.move(16, pause) for v in viewers)) for t in ts
        ]
        rows.append(Row(f"Move to frame, {job}: median", statistics.median(times)))
        rows.append(Row("The same: 95th percentile", statistics.quantiles(times, n=20)[-1]))
    memory = [kernel.memory_full_info() for kernel in server.kernels()]
    rows.append(
        Row("Resident memory per viewer", max(m.rss for m in memory) / 1e6, "MB", at_most=150)
    )
    return [*rows, Row("Of which not shared", max(m.uss for m in memory) / 1e6, "MB")]


def measure():
    with driving.dashboard_server("--token", uuid.uuid4().hex) as server:
        yield from asyncio.run(asyncio.wait_for(lecture(server), 300))
