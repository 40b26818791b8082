"""Draw the part of the concept graph that joins a word's senses to its context."""

import textwrap
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from atomsense.runtime.staging import staged
from atomsense.senses.methods import SUBSETS, Method
from atomsense.senses.model import SenseModel
from atomsense.senses.paper import pagerank

COLOURS = {"chosen sense": "#5fb878", "other sense": "#f0a35e", "in the text": "#8db9e2", "linking concept": "#dddddd"}
MOST_PATHS = 5
MOST_NEIGHBOURS = 3
LONGEST_PATH = 4
WHOLE_TEXT = 1_000  # mentions on each side


def subgraph(model: SenseModel, row: dict[str, Any], chosen: str, method: Method, relations: list[str]) -> nx.Graph:
    """Algorithm 1's graph, or for other methods the one around the whole text, cut down to what can be read."""
    signals = model.signals(model.requests([row]).questions, relations)
    settings = signals.settings
    senses = signals.questions.options[1].tolist()
    subsets = ["PAR/CHD", "RB/RN", "RO"]
    window = WHOLE_TEXT
    if method in (Method.PAGERANK, Method.AUTO_SUBSET):
        subsets = list(settings.relations) if method == Method.PAGERANK else [SUBSETS[signals.chosen_subsets[0]]]
        window = settings.window
    owner, initial = pagerank.seeds(signals.questions, window)
    built = pagerank.subgraphs(model.index.graph, owner, initial, subsets, settings.depth)
    graph = nx.relabel_nodes(nx.from_scipy_sparse_array(built.edges), dict(enumerate(built.node.tolist())))
    ranks = dict(zip(built.node.tolist(), built.ranks(), strict=True))
    context = set(initial.tolist()) - set(senses)

    shown = {*senses, *(context if window != WHOLE_TEXT else ())}
    for sense in senses:
        paths = nx.single_source_shortest_path(graph, sense, LONGEST_PATH)
        shown.update(*sorted((paths[node] for node in sorted(context & paths.keys())), key=len)[:MOST_PATHS])
        shown.update(sorted(graph[sense], key=lambda node: -ranks[node])[:MOST_NEIGHBOURS])
    drawn = nx.Graph(graph.subgraph(sorted(shown)), of=len(graph), subsets="+".join(subsets))
    for node, attributes in drawn.nodes(data=True):
        concept, name = model.index.concepts.select("concept", "name").row(node)
        role = "in the text" if node in context else "other sense" if node in senses else "linking concept"
        attributes.update(name=name, rank=ranks[node], role="chosen sense" if concept == chosen else role)
    return drawn


def draw(graph: nx.Graph, title: str, out: Path) -> None:
    # Distances are capped, so that parts which no path joins stand apart but stay on the page.
    distances = {node: dict.fromkeys(graph, 3.5) | lengths for node, lengths in nx.shortest_path_length(graph)}
    positions = nx.kamada_kawai_layout(graph, distances) if len(graph) > 2 else nx.circular_layout(graph)
    roles, ranks, names = (nx.get_node_attributes(graph, key) for key in ("role", "rank", "name"))
    with rc_context({"text.parse_math": False}), staged(out) as draft:
        figure = Figure((12, 9), dpi=100, layout="constrained")
        axes = figure.subplots()
        nx.draw_networkx(
            graph,
            positions,
            ax=axes,
            labels={node: textwrap.fill(textwrap.shorten(name, 60), 20) for node, name in names.items()},
            node_color=[COLOURS[roles[node]] for node in graph],
            node_size=300 + 1500 * np.sqrt([ranks[node] / max(ranks.values()) for node in graph]),
            edge_color="#aaaaaa",
            font_size=9,
        )
        caption = (
            f"{len(graph)} of {graph.graph['of']:,} concepts in the {graph.graph['subsets']} graph; size is PageRank"
        )
        axes.set_title(f"{textwrap.fill(title, 120)}\n{caption}", fontsize=11)
        axes.set_axis_off()
        axes.margins(0.08)
        key = [Patch(color=colour, label=role) for role, colour in COLOURS.items()]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
        figure.savefig(draft)
