"""What a function's code says and which values it reads, whatever its layout or file."""

import __future__

import ast
import dis
import itertools
import linecache
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_APPENDING = {"add", "append", "extend"}


def package(value: Any) -> str:
    """The top-level package of a function, class or module."""
    if isinstance(value, FunctionType):  # not __module__, which decorators copy
        name = value.__globals__.get("__name__")
    else:
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return (name or "__main__").partition(".")[0]


def is_own(value: Any, own_package: str = "") -> bool:
    """Whether a function, class or module is the user's, and not a library's."""
    name = package(value)
    if name in ("prviz", "numpy", "scipy") or name in sys.stdlib_module_names:
        return False
    if name in ("__main__", own_package):
        return True
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return not {"site-packages", "dist-packages"} & set(Path(file).parts)


def closure(fn: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # not yet assigned
            continue
    return values


def variables(fn: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function reads, but not those it only appends to."""
    scope, found = fn.__globals__ | closure(fn), {}
    for name, attributes in sorted(_uses(fn.__code__).items()):
        is_log = isinstance(scope.get(name), list | set | deque) and attributes <= _APPENDING
        if name in scope and not is_log and not name.startswith("__"):
            found[name] = scope[name]
    return found


def module_values(
    module: ModuleType, wanted: set[str], own_package: str = "", seen: tuple = ()
) -> Iterator[tuple[str, Any]]:
    """What code with the `wanted` names may take from a user's module, as in ``config.size``."""
    if module in seen or not is_own(module, own_package):
        return
    for name in sorted(wanted & vars(module).keys()):
        value = vars(module)[name]
        if isinstance(value, ModuleType):
            yield from module_values(value, wanted, own_package, (*seen, module))
        elif not name.startswith("__"):
            yield f"{module.__name__}.{name}", value


def syntax(code: CodeType) -> str | None:
    """The function's syntax tree, as text that is the same in every Python release.

    None if its source is gone, or has been edited since it was compiled.
    """
    try:
        module = ast.parse("".join(linecache.getlines(code.co_filename)))
        nodes = [node for node in ast.walk(module) if _defines(node, code)]
        if len(nodes) == 1 and _compiles_to(module, code):
            return _outline([nodes[0].args, nodes[0].body])  # type: ignore[attr-defined]
    except SyntaxError:
        pass
    return None


def bytecode(code: CodeType) -> str:
    """The function's instructions, as text that holds for this Python release only."""
    constants = [_constant(value) for value in code.co_consts]
    variables = (code.co_names, code.co_varnames, code.co_freevars)
    body = (code.co_code, code.co_exceptiontable, constants, variables)
    return repr((sys.implementation.cache_tag, body))


@lru_cache(maxsize=256)
def _uses(code: CodeType) -> dict[str, set[str]]:
    """For each outer variable that the code loads, the attributes it takes; "" is any other use."""
    found = defaultdict(set)
    for inner in _nested(code):
        instructions = (i for i in dis.get_instructions(inner) if i.opname != "EXTENDED_ARG")
        for load, use in itertools.pairwise(instructions):
            outer = load.opname != "LOAD_DEREF" or load.argval in code.co_freevars
            if load.opname in _LOADS and outer:
                found[load.argval].add(use.argval if use.opname in _ATTRIBUTES else "")
    return found


def names(code: CodeType) -> set[str]:
    """Every global and attribute name in the code."""
    return {name for inner in _nested(code) for name in inner.co_names}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _nested(value)


def _constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        return bytecode(value)
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _defines(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = node.decorator_list[0] if node.decorator_list else node
        return (node.name, first.lineno) == (code.co_name, code.co_firstlineno)
    if isinstance(node, ast.Lambda):
        return (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno)
    return False


def _compiles_to(module: ast.Module, code: CodeType) -> bool:
    """Try the file as a whole, and statement by statement as IPython compiles a cell."""
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    units = [module, *(ast.Module([statement], []) for statement in module.body)]
    compiled = (compile(unit, code.co_filename, "exec", flags, dont_inherit=True) for unit in units)
    return any(code in _nested(unit) for unit in compiled)


def _outline(node: Any) -> str:
    """Like `ast.dump`, without docstrings and the empty fields that new releases add."""
    if isinstance(node, list):
        return f"[{','.join(_outline(item) for item in node if not _is_docstring(item))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # some releases pad an f-string with empty parts
        return "f" + _outline([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        fields = [f"{k}={_outline(v)}" for k, v in ast.iter_fields(node) if v not in (None, [])]
        return f"{type(node).__name__}({','.join(sorted(fields))})"
    return ascii(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
