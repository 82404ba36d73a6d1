"""A network's tick as a map on a flat vector of named state variables, with its Jacobian."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flownet.analysis.conditions import free_members, free_populations, held_outputs
from flownet.analysis.linearisation import passed_on
from flownet.analysis.linearised import NO_VARIABLE, Linearised, LinearisedRun, Links
from flownet.engine.edge_state import BY_EDGE, EdgeValues, have_state
from flownet.engine.state import State
from flownet.errors import InputError, RunError
from flownet.models import FormulaModel
from flownet.models.jacobians import jumps
from flownet.models.parameters import Floats
from flownet.network import Network, variants
from flownet.network.edges import EdgeSet, Ints
from flownet.network.needs import Feature, unsuitable
from flownet.network.nodes import Population
from flownet.network.routes import OUTPUT
from flownet.network.schedule import DRAWN_UPDATES, edge_lags

if TYPE_CHECKING:
    from scipy import sparse

#: The features that leave the tick a fixed rule, for `conditions.network_for`.
FEATURES = frozenset({Feature.STATE, Feature.PORTS, Feature.CARRIES, Feature.EDGE_MODELS})

_TICKS_PER_LOAD = 50  # what loading a state costs the process engine, for the choice of engine
_SHORT = 2  # the shortest delay that turn-taking does not change


class Step(NamedTuple):
    """One tick from each of some points. Where a value overflows, its point has a row of NaN.

    Attributes
    ----------
    points, outputs
        The next points as ``[point, variable]``, and all outputs as ``[point, node]``.
    series
        Each of `Linearised.series`, as ``[point, column]``.
    """

    points: Floats
    outputs: Floats
    series: list[Floats]

    @property
    def have_values(self) -> NDArray[np.bool_]:
        """For each point, whether its tick succeeded, which takes finite derivatives too."""
        return np.asarray(np.isfinite(self.outputs).all(axis=1))


def why_not_smooth(network: Network) -> InputError | None:
    """The refusal of a network whose tick is no smooth map, or else None."""
    if network.update in DRAWN_UPDATES:
        cause = f"under update: {network.update}, the tick is no fixed map"
        return InputError(cause, remedy="Use update: sequential, which has the same fixed points.")
    for population in free_populations(network):
        if jumps(population.model) and not _only_marks_spikes(network, population):
            why = "spikes or has only a few outputs, and so is not smooth"
            remedy = "Use attractors, or a smooth model such as tanh or fitzhugh_nagumo."
            return unsuitable(network, free_members(population).item(0), why, remedy)
    for edge_set in network.edges.sets:
        if edge_set.model.program.is_event_driven:
            node = network.edges.target[edge_set.members()].item(0)
            why = "hears an edge that acts on events, and so is not smooth"
            return unsuitable(network, node, why, "Give that edge fixed weights or equations.")
    return None


def _only_marks_spikes(network: Network, population: Population) -> bool:
    """Whether its spikes reset nothing and reach nobody, as with a lone Hodgkin–Huxley neuron."""
    model, edges = population.model, network.edges
    if not isinstance(model, FormulaModel) or "last" in model.arguments:
        return False
    is_heard = np.isin(edges.channel, free_members(population)).any()
    return set(model.definition.get("spike", ())) == {"when"} and not is_heard


class TickMap:
    """The map from a *point*, which is all that the next tick depends on, to the next point.

    A point has the state variables of free neurons and of edges, the outputs that are read later,
    and the earlier values that are still under way on delayed edges. The present values come first.

    Parameters
    ----------
    network
        It must have passed `conditions.network_for` with at most `FEATURES`.
    steps
        About how many calls of `step` will follow, for the choice of engine.

    Attributes
    ----------
    size, present : int
        How many numbers a point has, and how many of them are present values.
    variable, age : ndarray
        For each number, its variable in `linearised`, and by how many ticks it is older.
    dt : float or None
        The length of a tick, in the unit that the network gives it in.

    Raises
    ------
    InputError
        If the network is not smooth, or an input changes with time.

    Examples
    --------
    >>> echo = TickMap(Network.from_arrays(1, [0], [0], weight=0.5, delay=2, model="linear"))
    >>> echo.names
    ('0', '0[-1]')
    >>> echo.step([[1.0, 4.0]]).points
    array([[2., 1.]])
    >>> echo.jacobian([1.0, 4.0]).toarray()
    array([[0. , 0.5],
           [1. , 0. ]])
    """

    def __init__(self, network: Network, steps: int = 60) -> None:
        if refusal := why_not_smooth(network):
            raise refusal
        self.network, self._steps, self._held = network, steps, held_outputs(network)
        self.linearised = linearised = Linearised(network)
        self.dt = None if network.dt is None else float(network.dt.value)
        memory = self._memory()
        kept = np.flatnonzero(memory)
        kept = kept[np.argsort(linearised.node[kept], kind="stable")]
        earlier = memory[kept] - 1
        self.present, self.size = len(kept), int(memory.sum())
        self._first = np.full(linearised.size, NO_VARIABLE)
        self._first[kept] = np.arange(len(kept))
        self._second = np.full(linearised.size, NO_VARIABLE)
        self._second[kept] = len(kept) + earlier.cumsum() - earlier
        delayed = np.repeat(kept, earlier)
        self.variable = np.r_[kept, delayed]
        ages = 1 + np.arange(len(kept), self.size) - self._second[delayed]
        self.age = np.r_[np.zeros(len(kept), np.int64), ages]
        self._runs: dict[int, LinearisedRun] = {}

    def _memory(self) -> Ints:
        """`Linearised.memory`, and also what is read only through a jump, which has no link."""
        network, linearised, edges = self.network, self.linearised, self.network.edges
        memory = linearised.memory.copy()
        read = [numbers for name, numbers in linearised.of_nodes.items() if name != OUTPUT]
        read += [numbers for state in linearised.of_edges for numbers in state.values()]
        for population in free_populations(network):
            if "last" in population.model.arguments:
                read.append(linearised.of_nodes[OUTPUT][population.nodes])
        for numbers in read:
            np.maximum.at(memory, numbers[numbers != NO_VARIABLE], 1)
        for edge_set in edges.sets:
            members = edge_set.members()
            ends = edges.source[members], edges.target[members]
            lags = edge_lags(network.update, network.takes_no_turn, *ends, edges.delay[members])
            sent = self._channels[edges.channel[members]]
            np.maximum.at(memory, sent[sent != NO_VARIABLE], lags[sent != NO_VARIABLE])
        return memory

    @cached_property
    def _channels(self) -> Ints:
        """The variable of each column of `State.history`."""
        absent = np.full(self.network.size, NO_VARIABLE)
        of_nodes = self.linearised.of_nodes
        return np.concatenate([of_nodes.get(name, absent) for name in self.network.edges.carried])

    @cached_property
    def shortened(self) -> TickMap:
        """A map with the same present values and fixed points, but without long delays.

        From a `steady` point it takes the same step but for rounding, and far more quickly.
        """
        network, edges = self.network, self.network.edges
        if edges.depth <= _SHORT or have_state(edges):  # whose order would change with the delays
            return self
        columns = (edges.source, edges.target, edges.weight, np.minimum(edges.delay, _SHORT))
        return TickMap(variants.with_edges(network, *columns, edges.routes), self._steps)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """As ``a`` for an output, ``a.v``, ``a->b.weight``, and ``a[-2]`` for two ticks earlier."""
        nodes, edges, named = self.network.names, self.network.edges, dict[int, str]()
        for name, numbers in self.linearised.of_nodes.items():  # a state's name replaces "output"
            ending = "" if name == OUTPUT else f".{name}"
            named |= {number: nodes[k] + ending for k, number in enumerate(numbers.tolist())}
        for edge_set, state in zip(edges.sets, self.linearised.of_edges, strict=True):
            members = edge_set.members()
            for name, numbers in state.items():
                ends = zip(numbers, edges.source[members], edges.target[members], strict=True)
                named |= {number: f"{nodes[a]}->{nodes[b]}.{name}" for number, a, b in ends}
        pairs = zip(self.variable.tolist(), self.age.tolist(), strict=True)
        return tuple(named[number] + (f"[-{age}]" if age else "") for number, age in pairs)

    def place(self, variables: Ints, ages: Ints | int = 0) -> Ints:
        """Where in a point some variables are, at some ages."""
        return np.where(ages == 0, self._first[variables], self._second[variables] + ages - 1)

    def steady(self, present: Floats) -> Floats:
        """The points whose past is like these present values, ``[..., present]``."""
        return np.asarray(present, float)[..., self._first[self.variable]]

    def of_nodes(self, name: str) -> tuple[Ints, Ints]:
        """The nodes whose output or state variable of that name is in a point, and its places."""
        numbers = self.linearised.of_nodes[name]
        nodes = np.flatnonzero(numbers != NO_VARIABLE)
        places = self._first[numbers[nodes]]
        return nodes[places != NO_VARIABLE], places[places != NO_VARIABLE]

    @cached_property
    def _in_history(self) -> tuple[Ints, Ints, Ints]:
        """The places of what `State.history` holds of a point, with the rows and columns there."""
        memory = np.bincount(self.variable, minlength=self.linearised.size)
        columns = np.flatnonzero(self._channels != NO_VARIABLE)
        counts = memory[self._channels[columns]]
        ages = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        columns = np.repeat(columns, counts)
        return self.place(self._channels[columns], ages), -1 - ages, columns

    @cached_property
    def _in_hidden(self) -> list[tuple[Ints, int, int, Ints]]:
        """The same for `State.hidden`: the places, and the population, row and members there."""
        found = []
        for number, population in enumerate(self.network.populations):
            for row, name in enumerate(population.model.state):
                if name in self.linearised.of_nodes:
                    variables = self.linearised.of_nodes[name][population.nodes]
                    members = np.flatnonzero(variables != NO_VARIABLE)
                    found.append((self._first[variables[members]], number, row, members))
        return found

    @cached_property
    def _background(self) -> State:
        """A state with the values of all that is no part of a point."""
        start = State.before_tick_zero(self.network, self.network.seed, 1)
        history, is_held = start.history.copy(), ~np.isnan(self._held)
        history[..., np.flatnonzero(is_held)] = self._held[is_held]
        return State(0, history, start.hidden, start.edges)

    def points_of(self, state: State) -> Floats:
        """The point of each of a state's trials, as ``[trial, variable]``."""
        points = np.empty((len(state.history), self.size))
        places, rows, columns = self._in_history
        points[:, places] = state.history[:, rows, columns]
        for places, number, row, members in self._in_hidden:
            points[:, places] = state.hidden[number][:, row, members]
        for number, edge_set in enumerate(self.network.edges.sets):
            for name, variables in self.linearised.of_edges[number].items():
                points[:, self._first[variables]] = state.edges[number][name].of_members(edge_set)
        return points

    def state_of(self, points: Floats) -> State:
        """A state before tick 0, with one trial for each of ``[point, variable]``."""
        points, background = np.asarray(points, float) + 0.0, self._background
        history, *hidden = (
            np.repeat(values, len(points), axis=0)
            for values in (background.history, *background.hidden)
        )
        places, rows, columns = self._in_history
        history[:, rows, columns] = points[:, places]
        for places, number, row, members in self._in_hidden:
            hidden[number][:, row, members] = points[:, places]
        edges = tuple(self._edge_state(points, state) for state in self.linearised.of_edges)
        return State(0, history, tuple(hidden), edges)

    def _edge_state(self, points: Floats, state: Mapping[str, Ints]) -> dict[str, EdgeValues]:
        return {name: EdgeValues(BY_EDGE, points[:, self._first[v]]) for name, v in state.items()}

    @property
    def series_widths(self) -> list[int]:
        """How many columns each of a step's series has."""
        return [_width(each.owner) for each in self.linearised.series]

    def step(self, points: Floats) -> Step:
        """One tick of an engine from each of ``[point, variable]``."""
        points = np.asarray(points, float)
        count = len(points)
        # An engine has a fixed number of trials, so a few sizes are kept and filled up.
        trials = min((size for size in self._runs if count <= size <= 4 * count), default=count)
        has_failed = np.asarray(~np.isfinite(points).all(axis=1))
        while not has_failed.all():
            loaded = np.full(trials, has_failed.argmin())
            loaded[:count][~has_failed] = np.flatnonzero(~has_failed)
            run = self._loaded(self.state_of(points[loaded]))
            try:
                series, (outputs,) = run.advance(1, [(OUTPUT, np.arange(self.network.size))])
            except RunError as error:
                has_failed[loaded[list(error.trials)]] = True
                continue
            arrays = [self.points_of(run.state()), outputs[:, 0], *(each[:, 0] for each in series)]
            break
        else:
            widths = self.size, self.network.size, *self.series_widths
            arrays = [np.empty((count, width)) for width in widths]
        after, outputs, *series = (np.where(has_failed[:, None], np.nan, a[:count]) for a in arrays)
        return Step(after, outputs, series)

    def _loaded(self, state: State) -> LinearisedRun:
        trials = len(state.history)
        if trials in self._runs:
            self._runs[trials].load(state)
        else:
            ticks = self._steps * _TICKS_PER_LOAD
            self._runs[trials] = LinearisedRun(self.linearised, state, ticks)
        return self._runs[trials]

    def jacobian(self, point: Floats) -> sparse.csr_array:
        """The derivatives of the next point by this one, as ``[next, this]``."""
        return self.jacobian_in(self.step(np.asarray(point, float)[None]), 0)

    def jacobian_in(self, step: Step, number: int) -> sparse.csr_array:
        """The same for the point with this number, of a step that is already computed."""
        jacobian = self.jacobian_from([each[number] for each in step.series])
        assert jacobian is not None
        return jacobian

    def series_along(self, point: Floats, ticks: int) -> list[list[Floats]]:
        """The series of each tick of a run from a point."""
        series, _ = self._loaded(self.state_of(point[None])).advance(ticks)
        return [[each[0, tick] for each in series] for tick in range(ticks)]

    def jacobian_from(
        self, series: list[Floats], most_work: float = np.inf
    ) -> sparse.csr_array | None:
        """The Jacobian of one tick's series, or None if paths within the tick are too many."""
        from scipy import sparse

        solved = passed_on(*self._links(series), most_work)
        if solved is None:
            return None
        shifts = sparse.eye_array(self.size, format="csr")[self._younger]
        return sparse.vstack([solved[self.variable[: self.present]], shifts], format="csr")

    def jacobian_times(self, series: list[Floats], change: Floats) -> Floats:
        """Its product with a small change of the point, without forming it."""
        instant, direct = self._links(series)
        total = passed = direct @ change
        while (passed := instant @ passed).any():
            total = total + passed
        return np.concatenate([total[self.variable[: self.present]], change[self._younger]])

    @cached_property
    def _younger(self) -> Ints:
        """The place that each earlier value had a tick before."""
        return self.place(self.variable[self.present :], self.age[self.present :] - 1)

    def _links(self, series: list[Floats]) -> tuple[sparse.csr_array, sparse.csr_array]:
        instant, direct = self._from_fixed_links
        if varying := [links for links in self.linearised.links if links.series is not None]:
            more = self._matrices(varying, series)
            return instant + more[0], direct + more[1]
        return instant, direct

    @cached_property
    def _from_fixed_links(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        return self._matrices([each for each in self.linearised.links if each.series is None], [])

    def _matrices(
        self, groups: list[Links], series: list[Floats]
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Some links' multiples: by variables of the same tick, and by the numbers of a point."""
        from scipy import sparse

        columns = [(each.target, each.source, each.lag, each.values(series)) for each in groups]
        target, source, lag, values = map(np.concatenate, zip(*columns, strict=True))
        now, count = lag == 0, self.linearised.size
        places = self.place(source[~now], lag[~now] - 1)
        return (
            sparse.csr_array((values[now], (target[now], source[now])), (count, count)),
            sparse.csr_array((values[~now], (target[~now], places)), (count, self.size)),
        )


def _width(owner: Population | EdgeSet) -> int:
    """How many columns a series of a population or set has."""
    return len(free_members(owner)) if isinstance(owner, Population) else len(owner)
