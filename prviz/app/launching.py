"""How kernels start and end."""

import asyncio
import contextlib
import json
import multiprocessing
import os
import signal
import sys
import uuid
from typing import Any

from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import ServerKernelManager

from prviz.app.kernel import PRELOAD, run_kernel

# Only Linux forks safely. On Windows, "spawn" goes round a virtual environment's launcher, so
# there too the process that we measure and kill is the kernel itself.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
OUTPUT_TIMEOUT = 120  # seconds; after Jupyter's own 4, a busy machine silently loses an output
# Libraries read these as they load.
_KERNEL_ENVIRONMENT = {
    # Idle BLAS threads spin, and would take the cores that browsers and other kernels need.
    **{f"{blas}_THREADS": "1" for blas in ("OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM")},
    # Otherwise glibc keeps the memory of the largest run for as long as the page is open.
    "MALLOC_MMAP_THRESHOLD_": "2000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000",
    "PLOTLY_RENDERER": "plotly_mimetype",  # Plotly 6's default adds a link to a CDN
    "JUPYTER_WIDGETS_ECHO": "0",  # echoes only serve a kernel with several pages
    "PYTHONSAFEPATH": "1",  # a stray random.py in the working directory must not be imported
    "PYTHONWARNINGS": "ignore:resource_tracker",  # it reports tidying up after a killed kernel
}


class OwnPython(KernelSpecManager):
    """Makes `python3` this interpreter, which has prviz, whatever the user registered as that."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name == NATIVE_KERNEL_NAME:
            return KernelSpec(resource_dir=RESOURCES, **get_kernel_dict())
        return super().get_kernel_spec(kernel_name)


class PageKernel(ServerKernelManager):
    """The kernel of a served or exported page. It has nothing to save, so it ends by being killed.

    Asked to leave, or only interrupted first, a kernel with messages in flight prints tracebacks.
    """

    def __init__(self, **options: Any) -> None:
        options["kernel_spec_manager"] = OwnPython()
        if sys.platform == "linux":
            # Jupyter picks free ports before the kernel binds them, and while a class is joining,
            # another connection may take one first. Sockets with a name of their own cannot clash.
            options |= {"transport": "ipc", "ip": f"@prviz-{uuid.uuid4().hex}"}
        super().__init__(**options)
        self.provisioner = _ChildProcess(parent=self, kernel_spec=self.kernel_spec)

    async def shutdown_kernel(self, now: bool = True, restart: bool = False) -> None:  # type: ignore[override]
        await super().shutdown_kernel(now=True, restart=restart)


def prepare_kernels(*modules: str) -> None:
    """Call this before the first kernel starts. Where kernels fork, they share these imports."""
    os.environ.update(_KERNEL_ENVIRONMENT)
    multiprocessing.get_context(START_METHOD).set_forkserver_preload([PRELOAD, *modules])


def kill_kernels() -> None:
    """End any kernel that is left, for which Python would wait as it exits."""
    for process in multiprocessing.active_children():
        _kill(process)


class _ChildProcess(LocalProvisioner):
    """Starts a kernel with `multiprocessing`, in place of a command line."""

    process: Any = None

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        context: Any = multiprocessing.get_context(START_METHOD)
        connection_file = os.path.realpath(self.parent.connection_file)  # type: ignore[union-attr]
        # As plain strings. Some keys are Voila's own objects, and would make the kernel import it.
        environment = json.loads(json.dumps(options["env"]))
        arguments = (connection_file, options.get("cwd") or os.curdir, environment)
        process = context.Process(target=run_kernel, args=arguments)
        await asyncio.to_thread(process.start)  # the first start waits for the imports
        self.process, self.pid = process, process.pid
        return self.connection_info

    async def poll(self) -> int | None:
        return self.process.exitcode if self.process else 0

    async def wait(self) -> int | None:
        while (code := await self.poll()) is None:
            await asyncio.sleep(0.01)
        self.process = None
        return code

    async def kill(self, restart: bool = False) -> None:
        if self.process:
            _kill(self.process)

    async def send_signal(self, signum: int) -> None:
        """No page can interrupt its kernel, so a signal only ever announces the end."""
        await self.kill()


def _kill(process: Any) -> None:
    if sys.platform != "win32" and process.is_alive():
        with contextlib.suppress(ProcessLookupError):  # it has not made its group yet
            os.killpg(process.pid, signal.SIGKILL)  # with any workers of a sweep
    process.kill()
