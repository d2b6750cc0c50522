"""Where compiled kernels are kept. numba has no public way to say any of what is changed here."""

import hashlib
import inspect
import os
import shutil
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import caching
from numba.core.codegen import JitEngine
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from cyclorama_core.files import cache_folder

CALLABLE_IN_KERNELS: set[object] = set()
_UNUSED_S = 14 * 86_400


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | np.number | np.dtype | np.ndarray)


def _constants(module: ModuleType) -> set[str]:
    """numba compiles their values in, and they may come from any package."""
    return {
        f"{module.__name__}.{name}={value.tolist() if isinstance(value, np.ndarray) else value!r}"
        for name, value in vars(module).items()
        if name.isupper() and _is_constant(value)
    }


@cache
def _source_of(package: Path) -> str:
    return hashlib.sha256(b"".join(sorted(map(Path.read_bytes, package.glob("*.py"))))).hexdigest()


@cache
def _behind(name: str) -> frozenset[str]:
    """A module's package and constants, and those of the helpers and kernels that it imports."""
    module = sys.modules[name]
    used = list(vars(module).values())
    ours = [each for each in used if isinstance(each, ModuleType) and each.__name__.startswith("cyclorama")]
    functions = [each for each in used if isinstance(each, FunctionType | Dispatcher)]
    homes = {each.__module__ for each in functions if each in CALLABLE_IN_KERNELS} - {name}
    return frozenset([_source_of(Path(inspect.getfile(module)).parent)]).union(
        *map(_constants, [module, *ours]), *map(_behind, homes)
    )


@cache
def _digest(module: str) -> str:
    """It covers the compiler and the processor too, since unlike machines may share a home folder."""
    compiler = numba.__version__, cpu_target.target_context.codegen().magic_tuple()
    parts = sorted(_behind(module) | {_source_of(Path(__file__).parent)})
    return hashlib.sha256(repr((compiler, parts)).encode()).hexdigest()[:12]


def prune_beside(folder: Path) -> None:
    """Delete a module's other versions, unless they are still in use, as by another machine."""
    for other in folder.parents[1].glob(f"*/{folder.name}"):
        with suppress(OSError):  # another process is pruning too
            if other != folder and time.time() - other.stat().st_mtime > _UNUSED_S:
                shutil.rmtree(other)
                other.parent.rmdir()


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """The source that a kernel may draw on names its folder, wherever that source is installed.

    numba goes by the path of the kernel's own file, and notices a change in no other.
    """

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        module = function.__module__
        self._cache_path = str(cache_folder("kernels") / _digest(module) / module)
        with suppress(OSError):  # it is new, or read-only
            os.utime(self._cache_path)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_source_stamp(self) -> None:
        return None


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Beside its machine code, a kernel has LLVM's, which only serves to compile another that calls it.

    numba would parse that at each load, just to list its symbols, and keep the result.
    """

    _locator_classes = (_Locator,)

    def reduce(self, result: Any) -> Any:
        (name, kind, (machine_code, bitcode)), *rest = super().reduce(result)
        (lister := JitEngine(None))._load_defined_symbols(result.library._get_module_for_linking())
        library = name, kind, (machine_code, llvm.parse_assembly("").as_bitcode())
        return (library, *rest), lister._defined_symbols, zlib.compress(bitcode)

    def rebuild(self, context: Any, stored: Any) -> Any:
        payload, symbols, packed = stored
        context.codegen()._engine._defined_symbols |= symbols
        result = super().rebuild(context, payload)
        result.library._get_module_for_linking = cache(lambda: llvm.parse_bitcode(zlib.decompress(packed)))
        return result


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Machine code needs only the runtime. numba would first load its whole compiler, and scipy."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def turn_to_compile(self) -> AbstractContextManager[object]:
        """Or every wall would compile the same kernel at once."""
        stem = Path(self.cache_path) / self._impl.filename_base
        if Path(f"{stem}.1.nbc").exists():
            return nullcontext()
        from filelock import FileLock

        prune_beside(stem.parent)
        return FileLock(f"{stem}.lock")
