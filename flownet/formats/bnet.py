"""Boolean models in BoolNet's ``.bnet`` form. Each variable becomes a ``table`` neuron."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from flownet.errors import InputError, quoted
from flownet.files import read_text
from flownet.formats import boolean
from flownet.formats.graph_file import Choices, GraphFile, NodeRow

MOST_REGULATORS = 20
MOST_TABLE_ENTRIES = 2**25
_HEADER = re.compile(r"targets?\s*[,;\t]\s*(factors?|functions?)\s*([,;\t]\s*probabilit\w+)?", re.I)
_RULE = re.compile(r'"?(\w[\w.]*)"?\s*[,;\t]\s*"?([^,"]*)"?\s*(?:,\s*([^,]*))?')


def read_bnet(path: Path, choices: Choices) -> GraphFile:
    """A variable without a rule keeps its value, as if its rule were ``X, X``."""
    choices.allow_only("a Boolean model")
    rules: dict[str, tuple[boolean.Expression, str]] = {}
    entries = 0
    for name, rule, place in _rules(path):
        if name in rules:
            cause = f"{quoted(name)} has a second rule; the first stands at {rules[name][1]}"
            raise InputError(cause, remedy="Join them with |.", place=place)
        entries += 2 ** min(len(rule.variables), 64)
        if len(rule.variables) > MOST_REGULATORS or entries > MOST_TABLE_ENTRIES:
            raise InputError(
                f"{quoted(name)} has {len(rule.variables):,} regulators. A rule may have "
                f"{MOST_REGULATORS}, and all truth tables together {MOST_TABLE_ENTRIES:,} rows",
                remedy="Split the rule, with a variable for each part.",
                place=place,
            )
        rules[name] = rule, place
    if not rules:
        raise InputError(
            "the model has no rules", remedy="Write them like: A, B & !C", place=str(path)
        )
    free = {v: place for rule, place in rules.values() for v in rule.variables if v not in rules}
    _refuse_other_case(free, list(rules))
    rules |= {name: (boolean.parse(name), place) for name, place in free.items()}

    index, rows = {name: at for at, name in enumerate(rules)}, {}
    edges: list[tuple[int, int, int]] = []
    for name, (rule, place) in rules.items():
        # The table's first variable is its highest.
        table = rule.table(rule.variables[::-1]).astype(np.float64)
        rows[name] = NodeRow({"model": "table", "table": table}, place)
        edges += ((index[v], index[name], 1 << bit) for bit, v in enumerate(rule.variables))
    source, target, weight = np.array(edges, np.int64).reshape(-1, 3).T
    facts = {"format": "a Boolean model", "without a rule, so constant": ", ".join(free)}
    ones, one_way = np.ones(len(edges), np.int64), np.zeros(len(edges), bool)
    return GraphFile(
        path, list(rules), source, target, weight.astype(float), ones, one_way, facts, rows=rows
    )


def _rules(path: Path) -> Iterator[tuple[str, boolean.Expression, str]]:
    for number, line in enumerate(read_text(path, memory_per_byte=100).split("\n"), 1):
        line, place = line.partition("#")[0].strip(), f"{path}:{number}"
        if not line.strip(",; \t") or _HEADER.fullmatch(line.replace('"', "")):
            continue
        if not (found := _RULE.fullmatch(line)):
            remedy = "Write a variable, a comma and its rule, like: A, B & !C"
            raise InputError(f"{quoted(line)} is not a rule", remedy=remedy, place=place)
        name, text, chance = found.groups()
        if chance and chance.strip() not in ("1", "1.0"):
            remedy = "flownet reads one certain rule for each variable."
            raise InputError(f"{quoted(chance)} follows the rule", remedy=remedy, place=place)
        try:
            if boolean.parse(name).variables != (name,):
                raise InputError(f"{quoted(name)} cannot name a variable", remedy="Rename it.")
            rule = boolean.parse(text)
        except InputError as error:
            error.place = place
            raise
        yield name, rule, place


def _refuse_other_case(free: dict[str, str], ruled: list[str]) -> None:
    spelled = {name.casefold(): name for name in ruled}
    for name, place in free.items():
        if meant := spelled.get(name.casefold()):
            raise InputError(
                f"{quoted(name)} has no rule, whereas {quoted(meant)} has",
                remedy=f"Spell them alike or, if it is an input, add the rule '{name}, {name}'.",
                place=place,
            )
