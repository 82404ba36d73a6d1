"""The finished runs of an unfinished sweep, in a folder beside its output.

Its one file has a line of JSON that identifies the sweep, and then a line for each batch.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from flownet.errors import InputError
from flownet.sweeps.runs import Outcome

FORMAT = 1


def folder_of(output: Path) -> Path:
    """Where an unfinished sweep's runs are kept."""
    return output.with_name(f"{output.name}.unfinished")


class Journal:
    """Use it within `kept_beside`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._file = folder, folder / "runs.jsonl"
        self.header: dict[str, Any] = {}
        self.has_runs = False
        if self._file.exists():
            with self._file.open("rb") as file:
                first, self.has_runs = file.readline(), file.readline().endswith(b"\n")
            if self.has_runs:
                self.header = self._checked_header(first)

    def start(self, fingerprint: str, seed: int, *, force: bool) -> Iterator[list[Outcome]]:
        """The outcomes so far. Those of another sweep are refused or, with ``force``, dropped."""
        header = {"flownet_sweep": FORMAT, "fingerprint": fingerprint, "seed": seed}
        if self.has_runs and self.header != header and not force:
            raise InputError(
                "this unfinished sweep had another scenario, data, code, grid, seed or measure",
                remedy="Put them back to go on with it, or start again with --force.",
                place=str(self.folder),
            )
        if self.header != header:
            self._file.write_text(json.dumps(header) + "\n")
            self.has_runs = False
        with self._file.open("r+b") as file:
            whole = len(file.readline())
            for line in file:
                try:
                    outcomes = [_outcome(*entry) for entry in json.loads(line[: line.index(b"\n")])]
                except (ValueError, TypeError):
                    break  # cut off in the writing, so its runs are done again
                whole += len(line)
                yield outcomes
            file.truncate(whole)

    def add(self, outcomes: Sequence[Outcome]) -> None:
        """Store some more."""
        entries = [
            (each.run, each.error, {name: (v.ndim, _text(v)) for name, v in each.values.items()})
            for each in outcomes
        ]
        with self._file.open("a") as file:
            file.write(json.dumps(entries) + "\n")
        self.has_runs = True

    def discard(self) -> None:
        """Forget the runs, once they are in the output."""
        self._file.unlink(missing_ok=True)
        self.has_runs = False

    def _checked_header(self, line: bytes) -> dict[str, Any]:
        with suppress(ValueError, TypeError, KeyError):
            header = json.loads(line)
            if header["flownet_sweep"] <= FORMAT and header["seed"] >= 0:
                return dict(header)
        remedy = "Upgrade flownet, or delete the folder to start again."
        raise InputError(
            "this is damaged, or from a newer flownet", remedy=remedy, place=str(self._file)
        )


@contextmanager
def kept_beside(output: Path) -> Iterator[Journal]:
    """An output's journal, for this process alone. It is removed at the end if it has no runs."""
    folder = folder_of(output)
    try:
        folder.mkdir(exist_ok=True)
        lock = FileLock(folder / "lock", blocking=False).acquire()
    except Timeout:
        remedy = "Wait for it to end, or choose another name."
        raise InputError(
            "another sweep is writing this", remedy=remedy, place=str(output)
        ) from None
    except OSError as error:
        raise InputError(f"cannot write here: {error.strerror}", place=str(folder)) from None
    journal = None
    try:
        with lock:
            yield (journal := Journal(folder))
    finally:
        if journal and not journal.has_runs:
            journal.discard()
            with suppress(OSError):
                (folder / "lock").unlink(missing_ok=True)
                folder.rmdir()


def _text(values: Any) -> str:
    return base64.b64encode(values.astype("<f8").tobytes()).decode()


def _outcome(run: int, error: str, values: dict[str, tuple[int, str]]) -> Outcome:
    arrays = {
        name: np.frombuffer(base64.b64decode(text), "<f8").reshape([-1] * dimensions)
        for name, (dimensions, text) in values.items()
    }
    return Outcome(run, arrays, error)
