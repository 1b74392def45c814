"""Recognise a sweep's grid and function in another process, Python release or prviz release.

A fingerprint is a list of parts ``[label, digest, ...]``; two parts agree if they share a digest.
The user's code counts by content, with the values that it reads. Libraries count by name.
Checkpoints store these digests, so every description must stay as it is, to the letter.
"""

import dataclasses
import functools
import hashlib
import inspect
import itertools
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from prviz.sweeps import source

Parts = list[list[str]]

# What Python adds to a NamedTuple or a Protocol, which differs between its releases.
_GENERATED = {"_make", "_replace", "_asdict", "_is_protocol", "_is_runtime_protocol"}
# What a user's subclass of Problem inherits, but did not have when version 1 described it.
_INHERITED = {"_given", "_operator", "_is_drawn", "_is_simulated", "_holds_amplitudes"}


class Fingerprint(NamedTuple):
    parts: Parts  # all that version 1 recorded
    indirect_parts: Parts  # the user's code and values that are reached only through other objects
    uses_prviz: bool


def fingerprint(fn: Callable[..., Any], grid: Mapping[str, tuple]) -> Fingerprint:
    walk = _Walk(fn)
    walk.add("the grid", list(grid.items()))
    walk.add("the function or an argument bound to it", fn)
    direct = len(walk.parts)
    walk.add_indirect()
    uses_prviz = any(name.partition(".")[0] == "prviz" for name in walk.names)
    return Fingerprint(walk.parts[:direct], walk.parts[direct:], uses_prviz)


def grid_digest(fn: Callable[..., Any], grid: Mapping[str, tuple]) -> str:
    """The digest of the part "the grid" alone."""
    return _digest(_Walk(fn).describe(list(grid.items())))


def difference(old: Parts, new: Parts) -> str | None:
    """The label of the first part that differs, if any does."""
    for before, now in itertools.zip_longest(old, new, fillvalue=["the function"]):
        if not set(before[1:]) & set(now[1:]):
            return now[0]
    return None


class _Walk:
    """Describes values as text, and collects a part for each function and variable on the way."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        self.parts: Parts = []
        self.names: set[str] = set()  # in the user's code, and of the libraries that it reaches
        self._own_package = source.package(getattr(fn, "func", fn))
        self._definitions: dict[Any, int] = {}
        self._open: list[int] = []
        self._indirect: list[Any] = []
        self._passed_modules: list[ModuleType] = []

    def add(self, label: str, *forms: Any) -> None:
        digests = [_digest(self.describe(form)) for form in forms]
        self.parts.append([label, *digests])

    def add_indirect(self) -> None:
        for value in self._indirect:  # which grows on the way
            self.describe(value)  # and so adds a part for each new function and class
        for module in dict.fromkeys(self._passed_modules):
            self._add_module(module, self.names)

    def describe(self, value: Any) -> str:
        if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
            value = value.item()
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
        describe = self.describe
        self._note_indirect(value)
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
        if getattr(value, "__wrapped__", None):  # lru_cache, vectorize, staticmethod
            return "wrapped" + describe(value.__wrapped__)
        return describe(type(value)) + describe(self._state(value))

    def _note_indirect(self, value: Any) -> None:
        """Keep for later the user's code that a value holds but its description leaves out."""
        self.names.add(
            source.package(value if isinstance(value, FunctionType | type) else type(value))
        )
        if isinstance(value, ModuleType):
            self.names.add(value.__name__)
            self._passed_modules.append(value)
        elif isinstance(value, defaultdict):
            self._indirect.append(value.default_factory)
        elif isinstance(value, type):
            if dataclasses.is_dataclass(value) and self._is_own(value):
                self._indirect += [field.default_factory for field in dataclasses.fields(value)]
        elif self._is_own(type(value)):  # a NamedTuple or an Enum may have methods
            self._indirect.append(type(value))
        elif not isinstance(value, logging.Logger):  # a LinearOperator keeps its matvec privately
            held = getattr(value, "__dict__", {}).values()
            self._indirect += [v for v in held if isinstance(v, FunctionType) and self._is_own(v)]

    def _array(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.hasobject:
            content = self.describe(array.tolist())
        else:
            content = hashlib.sha256(array.tobytes()).hexdigest()
        labels = [np.asarray(axis) for axis in getattr(value, "axes", ())]  # of a pandas table
        extras = [*labels, np.ma.getmaskarray(value)] if np.ma.isMA(value) else labels
        return f"array{array.dtype.str}{array.shape}{content}{self.describe(extras)}"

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
        if own and any(source.package(base) == "prviz" for base in kind.__mro__):
            state = {name: item for name, item in (state or {}).items() if name not in _INHERITED}
        if not state:
            return "" if own or " at 0x" in repr(value) else repr(value)
        return sorted(
            (name, item)
            for name, item in state.items()
            if not isinstance(getattr(kind, name, None), functools.cached_property)
            and (own or not name.startswith("_"))
        )

    def _definition(self, value: FunctionType | type) -> str:
        if not self._is_own(value):
            # By package, since private modules move between releases.
            name = f"{source.package(value)} {value.__qualname__}"
            if isinstance(value, FunctionType) and "<locals>" in value.__code__.co_qualname:
                name += self.describe(sorted(source.closure(value).items()))
            return name
        if value not in self._definitions:
            self._definitions[value] = len(self._definitions)
            if isinstance(value, type):
                self._add_class(value)
            else:
                self._add_function(value)
        return f"definition {self._definitions[value]}"

    def _add_class(self, kind: type) -> None:
        """Two forms: version 1's, and one without the members that Python generates."""
        members = _members(kind)
        written = {name: member for name, member in members if name not in _GENERATED}
        if issubclass(kind, Enum):  # which reserves names like _this_ for its own tables
            written = {name: v for name, v in written.items() if not name[0] == name[-1] == "_"}
            written = {**kind.__members__, **written}
        self.add(f"the class {kind.__name__}", [kind.__bases__, members], [kind.__bases__, written])

    def _add_function(self, fn: FunctionType) -> None:
        code = fn.__code__
        forms = filter(None, (source.syntax(code), source.bytecode(code)))
        self.parts.append([f"the code of {fn.__name__}", *map(_digest, forms)])
        if fn.__defaults__ or fn.__kwdefaults__:
            self.add(f"a default of {fn.__name__}", [fn.__defaults__, fn.__kwdefaults__])
        self.names |= source.names(code)
        for name, value in source.variables(fn).items():
            self.add(f"the value of {name}", value)
            if isinstance(value, ModuleType):
                self._add_module(value, source.names(code))

    def _add_module(self, module: ModuleType, names: set[str]) -> None:
        for name, value in source.module_values(module, names, self._own_package):
            self.add(f"the value of {name}", value)

    def _is_own(self, value: Any) -> bool:
        return source.is_own(value, self._own_package)


def _members(kind: type) -> list[tuple[str, Any]]:
    """A class's members, without the special methods that it does not define itself."""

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
