"""The decorators of every compiled function."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile with numba, free of the GIL, and keep the machine code where a folder is writable."""

    def compiled(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, **options)(function)
        # Raised where no folder is writable. Each process then compiles for itself.
        with suppress(RuntimeError):
            dispatcher._cache = _FolderCache(function)
        return cast(Function, dispatcher)

    return compiled if function is None else compiled(function)


def step(function: Function, inline: bool = False) -> Function:
    """A function that only kernels call. It cannot allocate, and so counts no references."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(_nrt=False, forceinline=inline, **options)(function))


def inlined(function: Function) -> Function:
    """A `step` in a hot loop, where passing its arrays would cost more than its work."""
    return step(function, inline=True)


class _FolderCache(FunctionCache):
    """numba watches only a kernel's own file, and would miss a change in a step that it calls."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        folder = Path(inspect.getfile(self._py_func)).parent
        return super()._index_key(sig, codegen), _digest_of_compiled_code(folder)


@cache
def _digest_of_compiled_code(folder: Path) -> str:
    sources = [path.read_bytes() for path in sorted(folder.glob("*.py"))]
    compiled = [text for text in sources if b"numba" in text or __name__.encode() in text]
    return hashlib.sha256(b"".join(compiled)).hexdigest()
