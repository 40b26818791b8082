"""Join records of different vocabularies into concepts."""

from collections import Counter

from atomsense.opendata.vocabularies import VOCABULARIES, Records
from atomsense.release.semantic_types import GROUP_OF_TYPE


def merge(records: Records, types: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Each record's concept. Only one-to-one cross-references within one group join records."""
    precedence = {prefix: rank for rank, prefix in enumerate(VOCABULARIES)}
    links = {
        link
        for curie, record in records.items()
        for other in record.xrefs
        if other in records and records[other].prefix != record.prefix
        for link in ((curie, other), (other, curie))
    }
    partners = Counter((curie, records[other].prefix) for curie, other in links)
    members: dict[str, list[str]] = {}
    for one, other in sorted(links):
        one_to_one = partners[one, records[other].prefix] == partners[other, records[one].prefix] == 1
        groups = [GROUP_OF_TYPE[types[curie][0]] for curie in (one, other) if types[curie]]
        joined = members.get(one, [one]) + members.get(other, [other])
        # A chain of links must not join two records that their own vocabulary keeps apart.
        distinct = len({records[curie].prefix for curie in joined}) == len(joined)
        if one_to_one and distinct and len(groups) == 2 and groups[0] == groups[1]:
            joined.sort(key=lambda curie: precedence[records[curie].prefix])
            members |= dict.fromkeys(joined, joined)
    return {curie: members[curie][0] if curie in members else curie for curie in records}
