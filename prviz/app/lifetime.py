"""How a viewer's kernel starts and ends."""

import sys
from typing import Any

from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_server.services.kernels.kernelmanager import ServerKernelManager


class OwnKernel(KernelSpecManager):
    """Always this interpreter, whichever kernels the user has registered with Jupyter."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": ""}

    def get_all_specs(self) -> dict[str, Any]:
        return {"python3": {"resource_dir": "", "spec": self.get_kernel_spec("python3").to_dict()}}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        return KernelSpec(
            argv=[sys.executable, "-m", "prviz.app.kernel", "-f", "{connection_file}"],
            display_name="Python 3",
            language="python",
            metadata=get_kernel_dict()["metadata"],
        )


class DisposableKernel(ServerKernelManager):
    """Ends by being killed, since it has nothing to save.

    Asked to leave, or only interrupted first, a kernel with messages in flight prints tracebacks.
    """

    async def shutdown_kernel(self, now: bool = True, restart: bool = False) -> None:  # type: ignore[override]
        if self.provisioner:
            await self.provisioner.kill(restart=restart)
        await super().shutdown_kernel(now=True, restart=restart)
