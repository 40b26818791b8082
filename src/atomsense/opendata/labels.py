"""Derive semantic types from the model-written rules in type_rules.tsv.

A record follows the nearest rule above it on each of its paths. Where the paths lead to several groups, a
disorder stays one: MeSH also files Pain under the senses, and an enzyme's deficiency under the enzyme. Next, a protein
stays a chemical, although MeSH files those of milk and soy under food twice over. Otherwise the commonest group wins,
and then the rule that stands first in the table.
"""

import csv
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from atomsense.opendata.vocabularies import Record, Records
from atomsense.release.semantic_types import GROUP_OF_TYPE

_TABLE = (files("atomsense.opendata") / "type_rules.tsv").read_text("ascii").splitlines()
RULES = {row["branch"]: row["type"] for row in csv.DictReader(_TABLE, delimiter="\t")}
PROTEINS = "MESH:D12"
_RANK = {branch: rank for rank, branch in enumerate(RULES)}


def derive_types(records: Records) -> dict[str, tuple[str, ...]]:
    """The types of each record, all in one group. A record that no rule reaches has none."""

    @cache
    def of_ancestor(curie: str) -> tuple[str, ...]:
        return rules_above(curie, records[curie]) if curie in records else ()

    def rules_above(curie: str, record: Record) -> tuple[str, ...]:
        if curie in RULES or record.prefix in RULES:
            return (curie if curie in RULES else record.prefix,)
        if record.trees:
            return _of_one_group(tuple(rule for tree in record.trees for rule in _tree_rule(record.prefix, tree)))
        return inherited(record.parents or record.mapped_to)

    def inherited(others: Sequence[str]) -> tuple[str, ...]:
        return _of_one_group(sum(map(of_ancestor, others), ()))

    # EFO has lost the parents of many terms, and their cross-references say what they are.
    return {curie: _types(rules_above(curie, record) or inherited(record.xrefs)) for curie, record in records.items()}


def _tree_rule(prefix: str, tree: str) -> list[str]:
    branches = (f"{prefix}:{tree[:length]}" for length in range(len(tree), -1, -1))
    return [branch for branch in branches if branch in RULES][:1]


@cache
def _of_one_group(branches: tuple[str, ...]) -> tuple[str, ...]:
    ranked = sorted(branches, key=_RANK.__getitem__)
    votes = Counter(GROUP_OF_TYPE[RULES[branch]] for branch in ranked)
    is_protein = any(branch.startswith(PROTEINS) for branch in ranked)
    winners = ["DISO"] if "DISO" in votes else ["CHEM"] if is_protein else [group for group, _ in votes.most_common(1)]
    return tuple(branch for branch in dict.fromkeys(ranked) if GROUP_OF_TYPE[RULES[branch]] in winners)


@cache
def _types(branches: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({RULES[branch] for branch in branches}))
