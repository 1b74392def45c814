"""A page's kernel, started as on Linux and as on macOS and Windows."""

import asyncio
import sys
from types import SimpleNamespace

import pytest

from prviz.app import launching
from prviz.app.admission import Admission


class OneKernel(dict):
    """As much of Jupyter's table of kernels as `Admission` uses."""

    get_kernel = dict.get

    def kernel_model(self, name):
        return {"connections": 1}

    async def shutdown_kernel(self, name):
        await self.pop(name).shutdown_kernel(now=False)


@pytest.mark.parametrize("method", sorted({launching.START_METHOD, "spawn"}))
def test_the_kernel_itself_is_measured_and_killed(method, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(launching, "START_METHOD", method)
    kernel = launching.PageKernel(connection_file=str(tmp_path / "kernel.json"))
    kernels, admission = OneKernel(first=kernel), Admission(most_pages=1, most_bytes=400e6)
    seen = SimpleNamespace()

    async def visit():
        (await admission.admit("browser", kernels)).assign("first")
        await kernel.start_kernel(cwd=str(tmp_path))
        client = kernel.client()
        client.start_channels()

        async def run(code):
            return (await client.execute(code, reply=True, timeout=60))["content"]["status"]

        try:
            await client.wait_for_ready(60)
            assert await run("import atexit, os, sys; atexit.register(open, 'ran', 'w')") == "ok"
            assert await run(f"assert os.getpid() == {kernel.provisioner.pid}") == "ok"
            assert await run(f"assert sys.prefix == {sys.prefix!r}") == "ok"
            await admission.enforce_limits(kernels)
            seen.small = await kernel.is_alive()
            await run("large = b'x' * 400_000_000")
            await admission.enforce_limits(kernels)
            seen.large = await kernel.is_alive()
        finally:
            client.stop_channels()
            launching.kill_kernels()

    asyncio.run(visit())
    assert (seen.small, seen.large) == (True, False)
    assert list(tmp_path.iterdir()) == []  # it ran nothing on its way out
    assert "Ended a viewer's kernel" in caplog.text
