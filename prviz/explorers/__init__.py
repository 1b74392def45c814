"""The built-in explorers: each module here that has a `VIEW` is one."""

import importlib
import pkgutil
from functools import cache

from prviz.base.arguments import one_of
from prviz.figures.view import View


@cache
def views() -> dict[str, View]:
    """Every built-in explorer by name, in the order of the dashboard's tabs."""
    names = [module.name for module in pkgutil.iter_modules(__path__, f"{__name__}.")]
    modules = [importlib.import_module(name) for name in names]
    found = [module.VIEW for module in modules if hasattr(module, "VIEW")]
    return {view.name: view for view in sorted(found, key=lambda view: view.order)}


def find_view(name: str) -> View:
    return views()[one_of("view", name, views())]
