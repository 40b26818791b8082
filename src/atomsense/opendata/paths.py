"""The paths of the open vocabularies, under roots and wrapper nodes such as the UMLS gives them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from atomsense.opendata.vocabularies import VOCABULARIES, Record, Records

MESH_WRAPPERS = ("MeSH Descriptors", "Topical Descriptor")
MESH_CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology and Social Phenomena",
    "J": "Technology, Industry, Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}


def upper_nodes(records: Records) -> Records:
    """A root for each vocabulary, and the nodes between MeSH's root and its trees."""
    present = {record.prefix for record in records.values()}
    nodes = [(prefix, prefix, entry.title) for prefix, entry in VOCABULARIES.items() if prefix in present]
    nodes += [("MESH", name, name) for name in MESH_WRAPPERS]
    nodes += [("MESH", letter, f"{name} (MeSH Category)") for letter, name in MESH_CATEGORIES.items()]
    return {_upper(code): Record(prefix, _upper(code), [name]) for prefix, code, name in nodes}


def pointers(records: Records, auis: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each record with the atoms above it, as MRHIER writes them.

    There is one path for each MeSH tree, and elsewhere the shortest through each second-top node. All paths would run
    to millions.
    """
    has_children = {parent for record in records.values() for parent in record.parents}
    tops = defaultdict(list)
    for curie in has_children & records.keys():
        if not records[curie].parents:
            tops[records[curie].prefix].append(curie)
    owners = {tree: curie for curie, record in records.items() if record.prefix == "MESH" for tree in record.trees}

    def in_tree(tree: str) -> str:
        upper = map(_upper, ("MESH", *MESH_WRAPPERS, tree[0]))
        nodes = (owners[tree[:end]] for end in range(3, len(tree), 4) if tree[:end] in owners)
        return ".".join(auis[node] for node in (*upper, *nodes))

    @cache
    def above(curie: str) -> dict[str, str]:
        """Paths by their second-top node. The root has none of either."""
        record = records[curie]
        shortest = dict[str, str]()
        for parent in filter(records.__contains__, record.parents):
            for second, path in above(parent).items():
                path = f"{path}.{auis[parent]}" if path else auis[parent]
                if len(path) <= len(shortest.get(second or curie, path)):
                    shortest[second or curie] = path
        if record.parents or curie not in has_children:
            return shortest
        return {"": ""} if tops[record.prefix] == [curie] else {curie: auis[_upper(record.prefix)]}

    for curie, record in records.items():
        for path in map(in_tree, record.trees) if record.prefix == "MESH" else above(curie).values():
            yield curie, path


def _upper(code: str) -> str:
    return f"ROOT:{code.replace(' ', '_')}"
