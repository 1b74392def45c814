"""The imports that every page's kernel needs, which are most of the time that it takes to start."""

import gc
import importlib
import sys

from prviz.figures import views

sys.modules["debugpy"] = None  # type: ignore[assignment]  # saves 25 MB; ipykernel does without
for name in ("ipykernel.kernelapp", "ipykernel.debugger", "prviz.widgets.dashboard"):
    importlib.import_module(name)
views()
gc.freeze()  # or the collector would touch these objects, and each fork would copy them
