"""Join records of different vocabularies into concepts, within one group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations

from atomsense.opendata.vocabularies import VOCABULARIES, Records
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.text.normalising import normalise

Link = tuple[str, str]


def merge(records: Records, types: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Each record's concept. Names join records first, so a cross-reference that contradicts them is refused."""
    precedence = {prefix: rank for rank, prefix in enumerate(VOCABULARIES)}
    groups = {curie: GROUP_OF_TYPE[tuis[0]] for curie, tuis in types.items() if tuis}
    names = {curie: records[curie].names[0].lower() for curie in groups}
    # "Burns" is "burn". But "Pyridines" is not "pyridine", and a sign or a comma makes another compound or gene.
    loose = {curie: normalise(names[curie]) for curie, group in groups.items() if group not in ("CHEM", "GENE")}
    members: dict[str, list[str]] = {}
    for one, other in chain(_namesakes(records, names), _namesakes(records, loose), _references(records, loose)):
        if one in groups and groups[one] == groups.get(other):
            joined = members.get(one, [one]) + members.get(other, [other])
            # A chain of links must not join two records that their own vocabulary keeps apart.
            if len({records[curie].prefix for curie in joined}) == len(joined):
                joined.sort(key=lambda curie: precedence[records[curie].prefix])
                members |= dict.fromkeys(joined, joined)
    return {curie: members[curie][0] if curie in members else curie for curie in records}


def _namesakes(records: Records, names: dict[str, str]) -> Iterator[Link]:
    """Pairs whose preferred name is one record's alone in each of their vocabularies."""
    counts, bearers = Counter(names.values()), defaultdict(list)
    for curie, name in names.items():
        if counts[name] > 1:
            bearers[name].append(curie)
    for curies in bearers.values():
        prefixes = [records[curie].prefix for curie in curies]
        yield from combinations([curie for curie in curies if prefixes.count(records[curie].prefix) == 1], 2)


def _references(records: Records, names: dict[str, str]) -> Iterable[Link]:
    """One-to-one cross-references, but for those where the name of one record points elsewhere."""
    links = {
        link
        for curie, record in records.items()
        for other in record.xrefs
        if other in records and records[other].prefix != record.prefix
        for link in ((curie, other), (other, curie))
    }
    partners = Counter((curie, records[other].prefix) for curie, other in links)
    in_use = {(records[curie].prefix, name) for curie, name in names.items()}

    def holds(one: str, other: str) -> bool:
        prefix, name = records[other].prefix, names.get(one)
        elsewhere = (prefix, name) in in_use and name not in map(normalise, records[other].names)
        return partners[one, prefix] == 1 and not elsewhere

    return sorted((one, other) for one, other in links if one < other and holds(one, other) and holds(other, one))
