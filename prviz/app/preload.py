"""What every page's kernel needs, and would take most of its starting time to get ready."""

import gc
import importlib
import sys

from prviz.figures import views
from prviz.live.controller import Controller
from prviz.live.state import State

sys.modules["debugpy"] = None  # type: ignore[assignment]  # saves 25 MB; ipykernel does without
for name in ("ipykernel.kernelapp", "ipykernel.debugger", "prviz.widgets.dashboard"):
    importlib.import_module(name)
# A first picture brings in the late imports, and leaves its data and backdrops in their caches.
_first = views()["trajectory"]
Controller(State(_first, _first.defaults | {"forecast": False})).finish()
gc.freeze()  # or the collector would touch these objects, and each fork would copy them
