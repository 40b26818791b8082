"""The paper's waterfall, fitted on one release and asked about the next one's new atoms."""

import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from atomsense.groups.paper.settings import WaterfallSettings
from atomsense.groups.paper.waterfall import Waterfall, fit_waterfall
from atomsense.learning.terms import tidy
from atomsense.release.tables import Release
from races.timing import alone, show

WARM_UP = 1000


def waterfall(rules):
    old, new = Release(Path("data/releases/open2021")), Release(Path("data/releases/open2024"))
    tables = [
        tidy(atoms.head(rules.scaled(len(atoms)))).select("name", "source", "source_concept", "group")
        for atoms in (old.labelled(), new.labelled_since(old))
    ]
    rounds = [WARM_UP, *[None] * rules.runs]
    ours = alone(partial(_ours, *tables, rules.scratch / "waterfall"), rounds, rate=False)
    theirs = alone(partial(_with_dicts, *(table.rows() for table in tables)), rounds, rate=False)
    assert ours.result.to_list() == theirs.result
    atoms, terms = map(len, tables)
    show(f"Waterfall, {atoms:,} atoms fitted and {terms:,} predicted", ours, "Dicts and Counters", theirs)


def _ours(atoms, terms, folder):
    def work(rows):
        fit_waterfall(atoms[:rows], WaterfallSettings(), folder)
        return Waterfall(folder).predict(terms[:rows])["group"]

    return work


def _with_dicts(atoms, terms):
    """Takes rows of name, source, source concept and group. It gives no evidence."""
    support = {"source": 20, "source_concept": 1, "name": 1, "trigram": 3, "parenthesis": 5}

    def keys_of(name, source, source_concept):
        words = name.lower().split(" ")
        keys = {"source": [source], "source_concept": [(source, source_concept)], "name": [name], "word": set(words)}
        keys["bigram"] = {" ".join(words[start : start + 2]) for start in range(len(words) - 1)}
        keys["trigram"] = {" ".join(words[start : start + 3]) for start in range(len(words) - 2)}
        keys["parenthesis"] = {f"{source} {found}" for found in re.findall(r"\([^()]+\)", name.lower())}
        return keys, len(words)

    def predict(tables, keys, length):
        known = {
            feature: {key: tables[feature][key] for key in keys[feature] if key in tables[feature]} for feature in keys
        }
        for feature, fewest in support.items():
            tops = ((counts.most_common(1)[0], counts.total(), key) for key, counts in known[feature].items())
            sure = [(n / total, total, key, group) for (group, n), total, key in tops if total >= fewest]
            if sure and max(sure)[0] >= 0.95:
                return max(sure)[-1]
        for feature in ["trigram", "word", "source"] * (length >= 3) + ["bigram", "word", "source"]:
            scores = Counter()
            for counts in [*known[feature].values(), *known["source"].values()] if known[feature] else ():
                scores.update({group: n / counts.total() for group, n in counts.items()})
            best = [*scores.most_common(2), (None, 0), (None, 0)]
            if round(best[0][1], 9) > round(best[1][1], 9):
                return best[0][0]
        return "DISO"

    def work(rows):
        tables = defaultdict(lambda: defaultdict(Counter))
        for *term, group in atoms[:rows]:
            for feature, keys in keys_of(*term)[0].items():
                for key in keys:
                    tables[feature][key][group] += 1
        return [predict(tables, *keys_of(*term)) for *term, _ in terms[:rows]]

    return work
