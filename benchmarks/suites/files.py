"""How long files take to load, in a new process that has imported flownet."""

import tempfile
from pathlib import Path

import networkx as nx
import pandas as pd

import flownet
from benchmarks.memory import in_new_process
from benchmarks.report import Table, at_most, figure
from benchmarks.simulators import timed
from benchmarks.suites import chosen


def _edges(variation, count):
    rng, count = variation.random(60), variation.sized(count)
    names = pd.Series([f"cell_{k}" for k in range(max(2, count // 20))])
    ends = {end: rng.choice(names, count) for end in ("source", "target")}
    return pd.DataFrame({**ends, "weight": rng.normal(size=count)})


def _as_graph(path):
    (path.parent / "s.yaml").write_text(f"graph: {{file: {path.name}, neuron: tanh}}")
    return path.parent / "s.yaml"


def edge_list(variation, folder):
    _edges(variation, 10**6).to_csv(folder / "e.csv", index=False)
    return _as_graph(folder / "e.csv")


def european_edge_list(variation, folder):
    options = {"sep": ";", "decimal": ",", "encoding": "utf-16", "lineterminator": "\r\n"}
    _edges(variation, 10**6).to_csv(folder / "e.csv", index=False, **options)
    return _as_graph(folder / "e.csv")


def written_edges(variation, folder):
    edges = _edges(variation, 10_000)
    lines = [
        "neurons:",
        *(f"  {name}: tanh" for name in sorted({*edges.source, *edges.target})),
        "edges:",
    ]
    lines += (
        f"  - {{from: {a}, to: {b}, weight: {w}}}" for a, b, w in edges.itertuples(index=False)
    )
    (folder / "s.yaml").write_text("\n".join(lines))
    return folder / "s.yaml"


def _written_by(write, name):
    def make(variation, folder):
        edges = _edges(variation, 100_000)
        write(
            nx.from_pandas_edgelist(edges, edge_attr=True, create_using=nx.MultiDiGraph),
            folder / name,
        )
        return _as_graph(folder / name)

    return make


CASES = {
    "edge-list": (edge_list, "1,000,000 rows of CSV", 3),
    "european-edge-list": (european_edge_list, "the same in UTF-16, with decimal commas", 3),
    "written-edges": (written_edges, "a scenario with 10,000 written edges", 1.5),
    "graphml": (_written_by(nx.write_graphml, "g.graphml"), "100,000 edges of GraphML", None),
    "gexf": (_written_by(nx.write_gexf, "g.gexf"), "100,000 edges of GEXF", None),
    "gml": (_written_by(nx.write_gml, "g.gml"), "100,000 edges of GML", None),
}


def measure(options):
    table = Table("Loading files", ["file", "time", "target", "verdict"])
    for _, (make, what, target) in chosen(CASES, options):
        with tempfile.TemporaryDirectory() as folder:
            path = make(options.variation, Path(folder))
            seconds = min(in_new_process(_load, path) for _ in range(options.rounds))
        table.add(
            what, *(at_most(seconds, target, " s") if target else (figure(seconds, " s"), "", ""))
        )
    return table


def _load(path):
    return timed(lambda: flownet.load(path))()[1]
