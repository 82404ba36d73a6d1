"""Sending a job to workers that have neither the user's files nor the user's code."""

from __future__ import annotations

import hashlib
import io
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from flownet.errors import InputError
from flownet.models import Model
from flownet.models.registry import register

_INSTALLED = (*sysconfig.get_paths().values(), *site.getsitepackages(), site.getusersitepackages())
_PICKLING = threading.Lock()  # the list of modules that go by value is global


def packed(job: Any) -> bytes:
    """A job with the code of every function and model that is not from an installed package."""
    stream = io.BytesIO()
    with _PICKLING:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [
            m
            for name, m in list(sys.modules.items())
            if _is_users(m) and m.__name__ == name and name not in already
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Packer(stream).dump(job)
        except Exception as error:
            raise InputError(
                f"the sweep's code cannot be sent to workers: {error}",
                remedy="Keep open files, locks and the like out of what its functions refer to.",
            ) from error
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


def fingerprint(job: Any) -> str:
    """A digest of a job's data and code, which does not depend on where they are kept."""
    digest = hashlib.blake2b(digest_size=16)
    for part in _parts(job, {}):
        digest.update(len(part).to_bytes(8) + part)
    return digest.hexdigest()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Model) and not value.is_portable:
            return _model, ({each.name: getattr(value, each.name) for each in fields(Model)},)
        return super().reducer_override(value)


def _model(attributes: dict[str, Any]) -> Model:
    return register(Model(**attributes))


def _is_users(module: Any) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    is_ours = isinstance(file, str) and module.__name__.partition(".")[0] == "flownet"
    return (
        isinstance(file, str)
        and file.endswith(".py")
        and not (is_ours or file.startswith(_INSTALLED))
    )


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[bytes]:
    inner: Any = ()
    if isinstance(value, bytes):
        yield value
    elif isinstance(value, str | int | float | complex | None | np.generic):
        yield repr(str(value) if isinstance(value, str) else value).encode()
    elif isinstance(value, np.ndarray):
        inner = (value.shape, value.tolist() if value.dtype == object else value.tobytes())
    elif isinstance(value, tuple):
        inner = (len(value), *value)
    elif id(value) in seen:
        return
    else:
        seen[id(value)] = value  # kept, so that no other object gets its id
        inner = _contents(value)
    for each in inner:
        yield from _parts(each, seen)


def _contents(value: Any) -> list[Any]:
    """What an object's behaviour depends on. Of an installed package's, the name has to do."""
    if isinstance(value, Mapping):
        return [len(value), *value.keys(), *value.values()]
    if isinstance(value, list | set | frozenset):
        return [len(value), *(value if isinstance(value, list) else sorted(value, key=repr))]
    if isinstance(value, ModuleType):
        return [Path(str(value.__file__)).read_bytes() if _is_users(value) else value.__name__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, each.name) for each in fields(value) if each.compare]
    if isinstance(value, FunctionType):
        home = sys.modules.get(value.__module__)
        if value.__module__ == "__main__" or home is None or _is_users(home):
            used = [value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *used]
    elif hasattr(value, "py_func"):  # compiled by Numba
        return [value.py_func]
    elif hasattr(value, "to_numpy"):
        return [value.to_numpy()]
    return [getattr(value, "__qualname__", type(value).__qualname__)]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()
