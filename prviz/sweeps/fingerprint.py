"""Recognise a sweep's grid and function in another process, Python release or prviz release.

A fingerprint is a list of parts ``[label, digest, ...]``; two parts agree if they share a digest.
The user's code counts by content, with the values that it reads. Libraries count by name.
Checkpoints store these digests, so any change to them needs a new format version.
"""

import dataclasses
import functools
import hashlib
import inspect
import itertools
import logging
import sys
from collections import deque
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path, PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from prviz.sweeps import source

Parts = list[list[str]]

_APPENDING = {"add", "append", "extend"}


def fingerprint(fn: Callable[..., Any], grid: Mapping[str, tuple]) -> Parts:
    walk = _Walk(own_package=_package(getattr(fn, "func", fn)))
    walk.add("the grid", list(grid.items()))
    walk.add("the function or an argument bound to it", fn)
    return walk.parts


def difference(old: Parts, new: Parts) -> str | None:
    """The label of the first part that differs, if any does."""
    for before, now in itertools.zip_longest(old, new, fillvalue=["the function"]):
        if not set(before[1:]) & set(now[1:]):
            return now[0]
    return None


class _Walk:
    """Describes values as text, and collects a part for each function and variable on the way."""

    def __init__(self, own_package: str) -> None:
        self.parts: Parts = []
        self._own_package = own_package
        self._definitions: dict[Any, int] = {}
        self._open: list[int] = []

    def add(self, label: str, value: Any) -> None:
        digest = _digest(self._describe(value))
        self.parts.append([label, digest])

    def _describe(self, value: Any) -> str:
        if isinstance(value, np.generic) and not isinstance(item := value.item(), np.generic):
            value = item
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return ascii(value)
        if id(value) in self._open:
            return "cycle"
        self._open.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._open.pop()

    def _compound(self, value: Any) -> str:
        describe = self._describe
        if isinstance(value, ModuleType):
            return f"module {value.__name__}"
        if isinstance(value, FunctionType | type):
            return self._definition(value)
        if isinstance(value, functools.partial):
            return "partial" + describe([value.func, value.args, sorted(value.keywords.items())])
        if isinstance(value, MethodType):
            return "method" + describe([value.__func__, value.__self__])
        if isinstance(value, property):
            return describe(value.fget)
        if isinstance(value, functools.cached_property):
            return describe(value.func)
        if isinstance(value, logging.Logger):  # it leads to every other logger in the process
            return "logger"
        if isinstance(value, Enum):
            return "enum" + describe([value.name, value.value])
        if isinstance(value, PurePath):
            return "path" + describe(value.as_posix())
        if isinstance(value, list | tuple | range | deque):
            return f"[{','.join(map(describe, value))}]"
        if isinstance(value, set | frozenset):
            return f"set[{','.join(sorted(map(describe, value)))}]"
        if isinstance(value, Mapping):
            return "map" + describe(list(value.items()))
        if hasattr(type(value), "__array__"):
            return self._array(value)
        if wrapped := getattr(value, "__wrapped__", None):  # lru_cache, vectorize, staticmethod
            return "wrapped" + describe(wrapped)
        return describe(type(value)) + describe(self._state(value))

    def _array(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.hasobject:
            content = self._describe(array.tolist())
        else:
            content = hashlib.sha256(array.tobytes()).hexdigest()
        labels = [np.asarray(axis) for axis in getattr(value, "axes", ())]  # of a pandas table
        extras = [*labels, np.ma.getmaskarray(value)] if np.ma.isMA(value) else labels
        return f"array{array.dtype.str}{array.shape}{content}{self._describe(extras)}"

    def _state(self, value: Any) -> Any:
        """What sets an object apart from others of its class, without the caches that use fills."""
        kind, own = type(value), self._is_own(type(value))
        if dataclasses.is_dataclass(value):
            # A library may add a field with a default, so only changed fields count.
            fields = [(f, getattr(value, f.name, None)) for f in dataclasses.fields(value)]
            return [(f.name, v) for f, v in fields if own or not _is_default(v, f.default)]
        if hasattr(value, "tocsr"):
            matrix = value.tocsr().sorted_indices()
            return [matrix.shape, matrix.data, matrix.indices, matrix.indptr]
        if isinstance(value, np.ufunc) or inspect.isbuiltin(value):
            return value.__name__
        state: Any = object.__getstate__(value) if own else getattr(value, "__dict__", None)
        if isinstance(state, tuple):  # a class with __slots__
            state = (state[0] or {}) | state[1]
        if not state:
            return "" if own or " at 0x" in (text := repr(value)) else text
        return sorted(
            (name, item)
            for name, item in state.items()
            if not isinstance(getattr(kind, name, None), functools.cached_property)
            and (own or not name.startswith("_"))
        )

    def _definition(self, value: FunctionType | type) -> str:
        if not self._is_own(value):
            name = (
                f"{_package(value)} {value.__qualname__}"  # private modules move between releases
            )
            if isinstance(value, FunctionType) and "<locals>" in value.__code__.co_qualname:
                name += self._describe(sorted(_closure(value).items()))
            return name
        if value not in self._definitions:
            self._definitions[value] = len(self._definitions)
            if isinstance(value, type):
                self.add(f"the class {value.__name__}", [value.__bases__, _members(value)])
            else:
                self._add_function(value)
        return f"definition {self._definitions[value]}"

    def _add_function(self, fn: FunctionType) -> None:
        code = fn.__code__
        forms = filter(None, (source.syntax(code), source.bytecode(code)))
        self.parts.append([f"the code of {fn.__name__}", *map(_digest, forms)])
        if fn.__defaults__ or fn.__kwdefaults__:
            self.add(f"a default of {fn.__name__}", [fn.__defaults__, fn.__kwdefaults__])
        scope = fn.__globals__ | _closure(fn)
        for name, attributes in sorted(source.uses(code).items()):
            value = scope.get(name)
            is_log = isinstance(value, list | set | deque) and attributes <= _APPENDING
            if name not in scope or is_log or name.startswith("__"):
                continue
            self.add(f"the value of {name}", value)
            if isinstance(value, ModuleType):
                self._add_module(value, source.names(code), set())

    def _add_module(self, module: ModuleType, names: set[str], seen: set[ModuleType]) -> None:
        """Add what a function may take from one of the user's modules, as in ``config.size``."""
        if module in seen or not self._is_own(module):
            return
        for name in sorted(names & vars(module).keys()):
            if isinstance(value := vars(module)[name], ModuleType):
                self._add_module(value, names, seen | {module})
            elif not name.startswith("__"):
                self.add(f"the value of {module.__name__}.{name}", value)

    def _is_own(self, value: Any) -> bool:
        """Whether a function, class or module is the user's, and not a library's."""
        package = _package(value)
        if package in ("prviz", "numpy", "scipy"):
            return False
        if package == "__main__":
            return True
        if package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
        return package == self._own_package or not installed


def _package(value: Any) -> str:
    if isinstance(value, FunctionType):  # not __module__, which decorators copy
        name = value.__globals__.get("__name__")
    else:
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return (name or "__main__").partition(".")[0]


def _closure(fn: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # not yet assigned
            continue
    return values


def _members(kind: type) -> list[tuple[str, Any]]:
    """What a class's body defines, without the members that Python generates."""

    def written(name: str, member: Any) -> bool:
        if not name.startswith(("__", "_abc_")):
            return not inspect.isdatadescriptor(member) or isinstance(member, property)
        code = getattr(member, "__code__", None)
        return code is not None and code.co_qualname == f"{kind.__qualname__}.{name}"

    return sorted((name, member) for name, member in vars(kind).items() if written(name, member))


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and value == default


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
