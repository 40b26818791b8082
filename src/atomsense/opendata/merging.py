"""Join records of different vocabularies into concepts, within one group."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import polars as pl

from atomsense.opendata.vocabularies import VOCABULARIES, Records
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.text.normalising import normalise

Link = tuple[str, str]


def merge(records: Records, types: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """The concept of each record that shares one. Names join first, so a reference that contradicts them is refused."""
    precedence = {prefix: rank for rank, prefix in enumerate(VOCABULARIES)}
    columns = {
        "curie": list(records),
        "prefix": [record.prefix for record in records.values()],
        "name": [record.names[0].lower() for record in records.values()],
        "group": [GROUP_OF_TYPE[tuis[0]] if tuis else None for tuis in map(types.get, records)],
    }
    exact = pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).drop_nulls()
    # "Burns" is "burn". But "Pyridines" is not "pyridine", and a sign or a comma makes another compound or gene.
    loose = exact.filter(~pl.col("group").is_in(["CHEM", "GENE"]))
    loose = loose.with_columns(name=pl.Series(map(normalise, loose["name"].to_list()), dtype=pl.String))
    members: dict[str, list[str]] = {}
    for one, other in chain(_namesakes(exact), _namesakes(loose), _references(records, loose)):
        groups = [GROUP_OF_TYPE[tui] for curie in (one, other) for tui in types[curie][:1]]
        joined = members.get(one, [one]) + members.get(other, [other])
        # A chain of links must not join two records that their own vocabulary keeps apart.
        distinct = len({records[curie].prefix for curie in joined}) == len(joined)
        if distinct and len(groups) == 2 and groups[0] == groups[1]:
            joined.sort(key=lambda curie: precedence[records[curie].prefix])
            members |= dict.fromkeys(joined, joined)
    return {curie: joined[0] for curie, joined in members.items()}


def _namesakes(names: pl.DataFrame) -> Iterator[Link]:
    """Pairs whose preferred name is one record's alone in each of their vocabularies."""
    alone = names.filter(pl.col("name").is_duplicated()).unique(["prefix", "name"], keep="none")
    pairs = alone.join(alone, on="name").select("curie", other="curie_right")
    return pairs.filter(pl.col("curie") < pl.col("other")).sort(pl.all()).iter_rows()


def _references(records: Records, loose: pl.DataFrame) -> list[Link]:
    """One-to-one cross-references, but for those where the name of one record points elsewhere."""
    links = {
        link
        for curie, record in records.items()
        for other in record.xrefs
        if other in records and records[other].prefix != record.prefix
        for link in ((curie, other), (other, curie))
    }
    partners = Counter((curie, records[other].prefix) for curie, other in links)
    names = dict(loose.select("curie", "name").rows())
    in_use = set(loose.select("prefix", "name").rows())

    def holds(one: str, other: str) -> bool:
        prefix = records[other].prefix
        name = names.get(one)
        if partners[one, prefix] > 1:
            return False
        return (prefix, name) not in in_use or any(name == normalise(synonym) for synonym in records[other].names)

    return sorted((one, other) for one, other in links if one < other and holds(one, other) and holds(other, one))
