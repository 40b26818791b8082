"""Score mentions by exact span and id against a PubTator file. bc5cdr.py and gsc.py share this."""

from atomsense.formats.annotations import read_annotations

HEAD = "| Mentions | Precision | Recall | F1 |\n|---|---|---|---|"


def read_gold(path):
    """The documents, and the ids by span. Mentions without an id are left out."""
    annotated, gold = read_annotations(path), {}
    for text in annotated:
        for mention in (mention for mention in text.mentions if mention.concepts):
            gold.setdefault((text.document.id, mention.start, mention.end), set()).update(mention.concepts)
    return [text.document for text in annotated], gold


def report(label, found, gold):
    """`found` has a document, start, end and id in each row. Any id of a composite mention is right."""
    right = len({tuple(span) for *span, code in found if code in gold.get(tuple(span), ())})
    figures = right / len(found), right / len(gold), 2 * right / (len(found) + len(gold))
    print(f"| {label} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")
