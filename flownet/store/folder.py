"""The folder of a stored trace: what may be in it, who may write to it, and how it is replaced."""

from __future__ import annotations

import json
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from flownet.errors import FlownetError, InputError

FORMAT = 1
INNER = "flownet"  # the group with all that is not the record

_HEADER = "zarr.json"
# Within an array: its metadata, its chunks, and what a killed writer leaves of either.
_ARRAY_FILE = r"(zarr\.json|zarr\.\w+\.partial|c(/\d+)*(\.\w+\.partial)?)"
# Other programs and later releases may add attributes, so only these have a checksum.
_CHECKED = (
    *("identity", "seed", "trials", "first_tick", "finished", "planned", "variables"),
    *("record_start", "record_every", "checkpoints", "final_row", "events"),
)
_MARKS = {"trace": "flownet_format", "sweep": "flownet_sweep"}  # the attribute that each kind has
_SYSTEM_FILES = (".DS_Store", "Thumbs.db")


def read_header(path: Path) -> dict[str, Any]:
    """A trace's attributes, which say how much of it is finished."""
    if not path.exists():
        raise InputError("there is no such trace", remedy="Check its path.", place=str(path))
    with reading(path):
        is_zarr = (path / _HEADER).is_file()
        attributes = (
            json.loads((path / _HEADER).read_bytes()).get("attributes", {}) if is_zarr else {}
        )
        if "flownet_format" not in attributes and not (path / INNER / _HEADER).is_file():
            remedy = "Traces are the .zarr folders that `flownet run -o` and trace.save write."
            raise InputError("this is not a flownet trace", remedy=remedy, place=str(path))
        if attributes["flownet_format"] > FORMAT:
            raise InputError(
                f"this trace has format {attributes['flownet_format']}, "
                f"and this flownet reads formats up to {FORMAT}",
                remedy="Upgrade flownet.",
                place=str(path),
            )
        if not (path / INNER).is_dir():
            raise InputError(
                f"this trace is damaged or only an export of one: it has no folder {INNER!r}",
                remedy="Open the original, or read this one with xarray.open_zarr.",
                place=str(path),
            )
        if attributes.pop("checksum") != _checksum(attributes):
            raise damaged(path, f"the attributes in {_HEADER} have been altered")
        return dict(attributes)


def write_header(path: Path, attributes: dict[str, Any], arrays: list[str]) -> None:
    """Publish the attributes, and the shapes that xarray sees, in one atomic step."""
    shapes = {name: json.loads((path / name / _HEADER).read_bytes()) for name in arrays}
    header = {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": attributes | {"checksum": _checksum(attributes)},
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": shapes},
    }
    draft = path / "zarr.new.partial"
    draft.write_text(json.dumps(header, indent=1))
    draft.replace(path / _HEADER)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever goes wrong in reading a trace as damage."""
    try:
        yield
    except (FlownetError, MemoryError):
        raise
    except PermissionError as error:
        raise InputError("this trace may not be read", place=str(path)) from error
    except Exception as error:
        raise damaged(path, f"{type(error).__name__}: {str(error)[:200]}") from error


def damaged(path: Path, detail: str) -> InputError:
    """The error for a trace that is not as it was written."""
    remedy = "Copy the whole folder again from where it came from, or repeat the run."
    return InputError(f"this trace is damaged ({detail})", remedy=remedy, place=str(path))


def taken(path: Path) -> InputError:
    """The error for a second writer."""
    remedy = "Wait for that run to end, or choose another name."
    return InputError("another run is writing this trace", remedy=remedy, place=str(path))


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold a trace's lock, which the system releases even if the process is killed."""
    lock = FileLock(path / INNER / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise taken(path) from None
    try:
        yield
    finally:
        lock.release()


def refuse_to_replace(path: Path, force: bool, kind: str = "trace") -> None:
    """Raise `InputError` if something is at ``path``, unless ``force`` may replace it."""
    if not os.path.lexists(path):
        return
    if (foreign := _foreign_part(path, _MARKS[kind])) is not None:
        raise InputError(
            f"this is not a {kind} that flownet wrote ({foreign}), so it is never replaced",
            remedy="Choose another name.",
            place=str(path),
        )
    if not force:
        resuming = ", go on with `flownet resume`," * (kind == "trace")
        remedy = f"Choose another name{resuming} or replace it with --force."
        raise InputError(f"this {kind} exists", remedy=remedy, place=str(path))


@contextmanager
def replacing(path: Path, force: bool, kind: str = "trace") -> Iterator[Path]:
    """An empty folder that takes the place of ``path`` if the block succeeds."""
    refuse_to_replace(path, force, kind)
    target = path.resolve()  # a link keeps pointing at the trace
    draft, old = (
        target.with_name(f"{target.name[:100]}.partial-{secrets.token_hex(3)}") for _ in "12"
    )
    draft.mkdir()
    try:
        yield draft
        if target.exists():
            refuse_to_replace(path, force, kind)
            if (target / INNER).is_dir():
                with sole_writer(path):
                    pass
            target.rename(old)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(old, ignore_errors=True)


def _checksum(attributes: dict[str, Any]) -> int:
    values = [attributes[name] for name in _CHECKED]
    return zlib.crc32(json.dumps(values, separators=(",", ":")).encode())


def _foreign_part(path: Path, mark: str) -> str | None:
    """What shows that flownet did not write this, if anything does."""
    if not path.is_dir():
        return "it is no folder"
    if not any(path.iterdir()):
        return None
    try:
        attributes = json.loads((path / _HEADER).read_bytes())["attributes"]
        arrays = [*attributes["variables"], "tick", "node", "trial"]
    except (OSError, ValueError, KeyError, TypeError):
        attributes = {}
    if mark not in attributes:
        return "it has no header of one"
    if not (path / INNER).is_dir():  # xarray copies the attributes to what a user derives
        return f"it has no folder {INNER!r}"
    folders = "|".join([*(re.escape(str(name)) for name in arrays), rf"{INNER}(/\w+)?"])
    own = re.compile(rf"(({folders})/)?{_ARRAY_FILE}|{INNER}/lock")
    for file in path.rglob("*"):
        name, is_leaf = file.relative_to(path).as_posix(), file.is_symlink() or not file.is_dir()
        if is_leaf and file.name not in _SYSTEM_FILES and not own.fullmatch(name):
            return f"it holds {name}"
    return None
