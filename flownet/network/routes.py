"""The way of each edge: what it carries, the model that it goes through, and its port."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.errors import InputError, did_you_mean, quoted
from flownet.formulas.edge import POST_CARRIED, target_variable
from flownet.models.edges import EdgeModel
from flownet.models.library import find_edge_model
from flownet.models.model import INPUT_PORT, Model
from flownet.models.parameters import Column, compact, is_sequence

#: What an edge carries unless it names a state variable.
OUTPUT = "output"

_FEW = 2**14


class Route(NamedTuple):
    """All that sets an edge apart, beside its ends, weight and delay.

    Attributes
    ----------
    port
        The sum of its target that it leads into.
    carries
        What it sends of its source: the output, or a state variable.
    model
        What it computes. Without one, it delivers weight × output and never changes.
    name
        What events and records can choose it by, together with all edges of that name.
    """

    port: str = INPUT_PORT
    carries: str = OUTPUT
    model: EdgeModel | None = None
    name: str = ""

    def written(self) -> dict[str, Any]:
        """As a user would write it, without the defaults."""
        defaults = self._field_defaults
        return {key: value for key, value in self._asdict().items() if value != defaults[key]}

    @property
    def precedence(self) -> tuple[Any, ...]:
        """Edges with a model come last in a sum: event-driven ones first, and otherwise by name."""
        if self.model is None:
            return ()
        is_clock_driven = not self.model.program.is_event_driven
        return (
            is_clock_driven,
            self.carries != OUTPUT,
            self.model.name,
            self.model.text,
            self.carries,
        )


PLAIN = Route()
#: The keys of a route that every file of edges can hold.
WIRING_KEYS = ("port", "carries")

#: By an edge model and one of its parameters or starts, a column over all edges.
Values = Mapping[tuple[EdgeModel, str], Column]


class Routes(NamedTuple):
    """The routes of some edges: edge ``k`` has ``kinds[numbers[k]]``.

    ``values`` has every parameter of each model. An edge without that model may have any value
    there. A start that is missing or NaN is left to the model.
    """

    kinds: Sequence[Route]
    numbers: NDArray[Any]
    values: Values = {}  # noqa: RUF012 (it is never changed)

    @staticmethod
    def of(routes: Iterable[Route]) -> Routes:
        """From a route for each edge."""
        kinds: dict[Route, int] = {}
        numbers = [kinds.setdefault(route, len(kinds)) for route in routes]
        return Routes(list(kinds), np.array(numbers, np.min_scalar_type(len(kinds))))

    @staticmethod
    def alike(route: Route, count: int) -> Routes:
        """One route for so many edges."""
        return Routes([route], np.broadcast_to(np.uint8(0), count))

    @staticmethod
    def joined(parts: Sequence[Routes]) -> Routes:
        """Those of several lists of edges, one after another."""
        kinds = list(dict.fromkeys(kind for part in parts for kind in part.kinds)) or [PLAIN]
        keys = dict.fromkeys(key for part in parts for key in part.values)
        values = {key: _joined_values(parts, key) for key in keys}
        if len(kinds) == 1:
            count = sum(len(part.numbers) for part in parts)
            return Routes.alike(kinds[0], count)._replace(values=values)
        number_of = {kind: number for number, kind in enumerate(kinds)}
        return Routes(kinds, np.concatenate([p._renumbered(number_of) for p in parts]), values)

    @property
    def models(self) -> list[EdgeModel]:
        """The models among its kinds."""
        return list(dict.fromkeys(kind.model for kind in self.kinds if kind.model))

    @property
    def names(self) -> list[str]:
        """The names among its kinds."""
        return list(dict.fromkeys(kind.name for kind in self.kinds if kind.name))

    def with_models(self, other: Callable[[EdgeModel], EdgeModel]) -> Routes:
        """The same with each model replaced by one that has the same parameters and state."""
        new = {model: other(model) for model in self.models}
        values: dict[tuple[EdgeModel, str], Column] = {}
        for model, replacement in new.items():
            is_shared = list(new.values()).count(replacement) > 1
            for (owner, name), column in self.values.items():
                if owner is model and is_shared:
                    earlier = values.get((replacement, name), np.nan)
                    values[replacement, name] = np.where(self.having(model=model), column, earlier)
                elif owner is model:
                    values[replacement, name] = column
        kinds = [k._replace(model=new[k.model]) if k.model else k for k in self.kinds]
        return Routes(kinds, self.numbers, values)

    def where(self, holds: Callable[[Route], Any]) -> NDArray[np.bool_]:
        """For each edge, whether something holds of its route."""
        of_kinds = np.array([bool(holds(kind)) for kind in self.kinds], bool)
        return np.broadcast_to(of_kinds[compact(self.numbers)], len(self.numbers))

    def first(self, holds: Callable[[Route], Any]) -> int:
        """The first edge of whose route something holds. It is mostly among the first few."""
        is_among_few = Routes(self.kinds, self.numbers[:_FEW]).where(holds)
        return int((is_among_few if is_among_few.any() else self.where(holds)).argmax())

    def having(self, **values: Any) -> NDArray[np.bool_]:
        """For each edge, whether its route has these values, such as ``port="exc"``."""
        return self.where(lambda route: route._replace(**values) == route)

    def taking(self, setting: str) -> NDArray[np.bool_]:
        """For each edge, whether it has a model with this parameter or start."""
        return self.where(lambda route: route.model and setting in route.model.settings)

    def take(self, edges: NDArray[Any]) -> Routes:
        """Those of some of the edges, in that order."""
        values = {key: taken(column, edges) for key, column in self.values.items()}
        return Routes(self.kinds, taken(self.numbers, edges), values)

    def in_order(self) -> Routes:
        """The same in one form: the plain kind first, and then the others that occur, in order."""
        is_used = np.zeros(len(self.kinds), bool)
        is_used[compact(self.numbers)] = True
        used = set(itertools.compress(self.kinds, is_used)) - {PLAIN}
        kinds = [PLAIN, *sorted(used, key=lambda k: (k.precedence, k.port, k.carries, k.name))]
        if not used:
            return Routes.alike(PLAIN, len(self.numbers))
        models = {kind.model for kind in kinds}
        values = {key: column for key, column in self.values.items() if key[0] in models}
        return Routes(kinds, self._renumbered({k: n for n, k in enumerate(kinds)}), values)

    def _renumbered(self, number_of: Mapping[Route, int]) -> NDArray[Any]:
        dtype = np.min_scalar_type(len(number_of))
        new = np.array([number_of.get(kind, 0) for kind in self.kinds], dtype)
        return np.broadcast_to(new[compact(self.numbers)], len(self.numbers))


def taken(column: Column, edges: NDArray[Any]) -> Column:
    """Some values of a column. One value for all edges stays one value."""
    return np.broadcast_to(column[0], len(edges)) if len(compact(column)) == 1 else column[edges]


def _joined_values(parts: Sequence[Routes], key: tuple[EdgeModel, str]) -> Column:
    """One value for all the edges that have the model stays one value."""
    columns = [part.values.get(key, np.broadcast_to(np.nan, len(part.numbers))) for part in parts]
    pairs = zip(parts, columns, strict=True)
    that_count = [compact(column) for part, column in pairs if key[0] in part.models]
    if all(len(each) <= 1 for each in that_count):
        distinct = np.unique(np.concatenate(that_count))
        if len(distinct) == 1:
            return np.broadcast_to(distinct[0], sum(map(len, columns)))
    return np.concatenate(columns)


def routes_given(
    port: Any,
    carries: Any,
    count: int,
    model: Any = None,
    name: Any = "",
    own_models: Mapping[str, EdgeModel] | None = None,
) -> Routes:
    """The routes of ``count`` edges, from one value for all or one for each.

    A model may be given by name: one of ``own_models``, or else of the library.
    """
    given = {"port": port, "carries": carries, "model": model, "name": name}
    distinct: list[list[Any]] = []
    codes = np.zeros(1, np.int64)
    for key, value in given.items():
        values = np.asarray(value, object).tolist() if is_sequence(value) else [value]
        allowed = EdgeModel | str | None if key == "model" else str
        if len(values) not in (1, count) or not all(
            issubclass(t, allowed) for t in set(map(type, values))
        ):
            remedy = f"Give one {'edge model' if key == 'model' else 'name'}, or one for each edge."
            raise InputError(f"{key} cannot be {quoted(value)}", remedy=remedy, key=key)
        if key == "model":
            found = {each: find_edge_model(each, own_models) for each in set(values) - {None}}
            values = list(map(found.get, values))
        code_of = {each: code for code, each in enumerate(dict.fromkeys(values))}
        distinct.append([str(each) if isinstance(each, str) else each for each in code_of])
        codes = codes * len(code_of) + np.fromiter(map(code_of.get, values), np.int64, len(values))
    used = np.unique(codes)
    kinds = []
    for places in zip(
        *np.unravel_index(used, [max(1, len(each)) for each in distinct]), strict=True
    ):
        kinds.append(Route(*(each[place] for each, place in zip(distinct, places, strict=True))))
    if len(kinds) <= 1:
        return Routes.alike(kinds[0] if kinds else PLAIN, count)
    return Routes(kinds, used.searchsorted(codes).astype(np.min_scalar_type(len(kinds))))


def route_faults(model: Model, route: Route) -> Iterator[InputError]:
    """Why an edge with this route cannot end in a node with this model, or cannot start from one.

    The error's ``key`` tells which, and its cause lacks only the edge as its subject.
    """
    owner = "an input" if model.is_input else f"the model {quoted(model.name)}"
    if route.port not in model.ports and not model.is_input:
        if not model.ports:
            remedy = f"Let its formulas read {route.port}, or remove the edge."
        elif route.port == INPUT_PORT:
            remedy = f"Give the edge a port: {' or '.join(model.ports)}."
        else:
            remedy = did_you_mean(route.port, model.ports)
        cause = f"leads into the port {quoted(route.port)}, which {owner} lacks or never reads"
        yield InputError(cause, remedy=remedy, key="port")
    if route.carries not in (OUTPUT, *model.state):
        cause = f"carries {quoted(route.carries)}, but {owner} has no such state variable"
        yield InputError(
            cause, remedy=did_you_mean(route.carries, [*model.state, OUTPUT]), key="carries"
        )
    for variable in route.model.program.posts[1:] if route.model else ():
        name = target_variable(variable, route.carries)
        if variable == POST_CARRIED and name == OUTPUT and model.state:
            cause = f"has a model that reads {variable}, but carries no state variable"
            remedy = f"Say which, as in 'carries: {next(iter(model.state))}'."
            yield InputError(cause, remedy=remedy, key="model")
        elif name not in model.state and not model.is_input:
            cause = f"has a model that reads {variable}, but {owner} has no such state variable"
            remedy = did_you_mean(name, model.state) or "Write post for the target's output."
            yield InputError(cause, remedy=remedy, key="model")
