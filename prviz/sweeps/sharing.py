"""Notice a trial that changes what other trials use.

In one process the next trial would see the change, and on another worker it would not.
"""

import random
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from prviz.sweeps import source

SCALARS = (type(None), bool, int, float, complex, str, bytes)

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_CONTAINERS = (list, tuple, set, deque, dict)
_HOLDERS = ("prviz", "scipy")  # libraries whose objects keep the user's data in attributes
_MOST_OBJECTS = 5000  # that are looked at, the nearest to the function first
_MOST_ENTRIES = 2**17  # of one array; a larger one is sampled evenly


class SharedState:
    """The state, at this moment, of what a function and its arguments can reach."""

    def __init__(self, fn: Callable[..., Any], arguments: dict[str, Any]) -> None:
        self._data: list[tuple[str, Any, Any]] = []
        self._objects: list[tuple[str, Any, Any]] = []
        roots = [(f"the grid's {name}", value) for name, value in arguments.items()]
        for name, value in _reachable([*roots, ("an argument bound to the function", fn)]):
            state = _data_state(value)
            if state is not None:
                self._data.append((name, value, state))
            # The function's own lists and dicts are usually logs and caches.
            elif name.startswith("the grid's") or _is_settings(value):
                self._objects.append((name, value, _object_state(value)))

    def changed_data(self) -> str | None:
        """The name of an array, random generator or lazy matrix that has changed since."""
        changed = (name for name, value, state in self._data if _data_state(value) != state)
        return next(changed, None)

    def changed_object(self) -> str | None:
        """The name of another object that has changed since, which may be harmless."""
        changed = (name for name, value, state in self._objects if _object_state(value) != state)
        return next(changed, None)


def _reachable(roots: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Each object once, with the name of the variable that leads to it."""
    queue = deque(roots)
    seen: set[int] = set()
    while queue and len(seen) < _MOST_OBJECTS:
        name, value = queue.popleft()
        if type(value) in SCALARS or id(value) in seen:
            continue
        seen.add(id(value))
        yield name, value
        if isinstance(value, FunctionType):
            queue.extend(_variables(value))
        else:
            queue.extend((name, part) for part in _parts(value))


def _variables(fn: FunctionType) -> Iterator[tuple[str, Any]]:
    if not source.is_own(fn):
        yield from source.closure(fn).items()
        return
    for default in (*(fn.__defaults__ or ()), *(fn.__kwdefaults__ or {}).values()):
        yield f"a default of {fn.__name__}", default
    for name, value in source.variables(fn).items():
        if isinstance(value, ModuleType):
            yield from source.module_values(value, source.names(fn.__code__))
        else:
            yield name, value


def _parts(value: Any) -> list:
    if isinstance(value, _CONTAINERS):
        return list(islice(value.values() if isinstance(value, dict) else value, _MOST_OBJECTS))
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, type):
        return list(vars(value).values()) if source.is_own(value) else []
    attributes = _attributes(value)
    if _is_settings(value):
        return [type(value), *attributes.values()]
    if source.package(type(value)) in _HOLDERS:
        return [item for name, item in attributes.items() if not name.startswith("_")]
    return [attributes.get("__wrapped__")]


def _attributes(value: Any) -> dict[str, Any]:
    return dict(getattr(value, "__dict__", {}))


def _is_settings(value: Any) -> bool:
    return isinstance(value, SimpleNamespace) or source.is_own(type(value))


def _data_state(value: Any) -> Any:
    """What changes when an array or a source of randomness does. None for anything else."""
    if isinstance(value, np.ndarray) or hasattr(type(value), "iloc"):
        array = np.asarray(value)
        if array.size > _MOST_ENTRIES:
            array = array.flat[:: (array.size // _MOST_ENTRIES) | 1]
        return array.shape, repr(array) if array.dtype.hasobject else zlib.crc32(array.tobytes())
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return repr(value.get_state(legacy=False))
    if type(value) is random.Random:
        return value.getstate()
    if source.package(type(value)) == "prviz":
        generators = [item for item in _attributes(value).values() if isinstance(item, _GENERATORS)]
        if generators:  # a lazy matrix, whose repr counts the directions that it has revealed
            return repr(value), [_data_state(generator) for generator in generators]
    return None


def _object_state(value: Any) -> list:
    parts = _parts(value)
    return [repr(part) if isinstance(part, (*SCALARS, np.generic)) else id(part) for part in parts]
