"""What runs inside the kernel of a served or exported page."""

import importlib
import multiprocessing
import os
import sys
import threading

from prviz.widgets.kernel import is_one_of_a_class

PRELOAD = "prviz.app.preload"


def run_kernel(connection_file: str, folder: str, environment: dict[str, str]) -> None:
    """Be an IPython kernel in `folder`, until killed or until the process that asked has ended."""
    if sys.platform != "win32":
        os.setpgid(0, 0)  # a group of its own, which Ctrl-C spares and a kill takes whole
        if is_one_of_a_class():
            os.nice(10)  # or busy kernels would starve the server, which carries all their frames
    threading.Thread(target=_end_with_parent, daemon=True).start()
    importlib.import_module(PRELOAD)  # a fork has it already
    from ipykernel.kernelapp import IPKernelApp
    from ipywidgets import register_comm_target

    # A notebook expects what any new Python in its folder would have.
    os.chdir(folder)
    sys.path.insert(0, "")
    os.environ.update(environment, PYTHONSAFEPATH="")
    multiprocessing.set_start_method(None, force=True)

    app = IPKernelApp.instance()
    app.log_connection_info = lambda: None  # type: ignore[method-assign]  # nobody connects by hand
    app.initialize(["-f", connection_file, "--HistoryManager.enabled=False", "--log-level=ERROR"])
    register_comm_target()  # importing ipywidgets does this only if a kernel exists by then
    app.start()


def _end_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
