"""text2term's TF-IDF mapper and Gilda, for benchmarks/concepts.py. They need an environment of their own.

Reads {"vocabulary": [[concept, name], ...], "names": [...]} from stdin, and prints each tool's concepts and seconds.
"""

import json
import sys
import time
from collections import defaultdict
from contextlib import redirect_stdout


def with_text2term(vocabulary):
    from text2term.term import OntologyTerm
    from text2term.tfidf_mapper import TFIDFMapper

    names = defaultdict(set)
    for concept, name in vocabulary:
        names[concept].add(name)
    # It expects IRIs.
    iris = {f"http://example.org/{number}": concept for number, concept in enumerate(names)}
    mapper = TFIDFMapper({iri: OntologyTerm(iri, names[concept]) for iri, concept in iris.items()})

    def answer(typed):
        found = mapper.map(typed, list(map(str, range(len(typed)))), max_mappings=1, min_score=0)
        best = dict(zip(found["Source Term ID"], found["Mapped Term IRI"], strict=True))
        return [iris.get(best.get(str(row))) for row in range(len(typed))]

    return answer


def with_gilda(vocabulary):
    from gilda import Grounder, Term
    from gilda.process import normalize

    grounder = Grounder([Term(normalize(name), name, "V", concept, name, "name", "V") for concept, name in vocabulary])
    return lambda typed: [next((match.term.id for match in grounder.ground(name)), None) for name in typed]


if __name__ == "__main__":
    task, results = json.load(sys.stdin), {}
    with redirect_stdout(sys.stderr):
        for tool, prepare in (("text2term", with_text2term), ("Gilda", with_gilda)):
            answer = prepare(task["vocabulary"])
            answer(task["names"][:5])
            start = time.process_time()
            results[tool] = answer(task["names"]), time.process_time() - start
    json.dump(results, sys.stdout)
