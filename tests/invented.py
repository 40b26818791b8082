"""Invented releases in the real file format, written without the package's own RRF writer."""

import random
from pathlib import Path

TYPES = {"CHEM": "T109", "DISO": "T047", "ANAT": "T023", "LIVB": "T007"}
NOUNS = {
    "CHEM": ["acid", "oxide", "ester", "salt"],
    "DISO": ["fever", "syndrome", "palsy", "rash"],
    "ANAT": ["bone", "nerve", "gland", "duct"],
    "LIVB": ["bacillus", "moth", "fern", "yeast"],
}
TOPS = {"CHEM": "Substances", "DISO": "Findings", "ANAT": "Structures", "LIVB": "Organisms"}
ADJECTIVES = [
    "red",
    "blue",
    "pale",
    "minor",
    "major",
    "upper",
    "lower",
    "wild",
    "common",
    "rare",
    "giant",
    "early",
    "late",
]
VOCABULARY = sorted(
    {*ADJECTIVES, *(noun for nouns in NOUNS.values() for noun in nouns), *map(str.lower, TOPS.values())}
)
# Two pairs of concepts that share initials, and the words of the texts about each.
TOPICS = {
    "BF1": (["blue fever", "chill"], "DISO", "cough ward patient nurse sneezing"),
    "BF2": (["bog fern", "chill"], "LIVB", "marsh leaf soil spore garden"),
    "RS1": (["red salt"], "CHEM", "flask crystal solvent beaker powder"),
    "RS2": (["rash syndrome"], "DISO", "itch skin cream blister scratch"),
}


def conso(cui, aui, name, sab="SRC1", scui="", sdui="", code="NOCODE", lat="ENG", suppress="N"):
    return f"{cui}|{lat}|P|L1|PF|S1|Y|{aui}||{scui}|{sdui}|{sab}|PT|{code}|{name}|0|{suppress}||\n"


def sty(cui, tui):
    return f"{cui}|{tui}|A1|Type|AT1||\n"


def hier(aui, pointer, sab="SRC1"):
    return f"C|{aui}|1||{sab}||{pointer}|||\n"


def sab(source, name, entered, current="Y"):
    return f"||{source}{entered}|{source}|{name}|||||{entered}" + "|" * 12 + f"{current}|Y|||\n"


def rel(cui, relation, other, sab="SRC1", suppress="N"):
    return f"{cui}|||{relation}|{other}||||||{sab}||||{suppress}||\n"


def write(folder: Path, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for table, rows in files.items():
        (folder / f"{table}.RRF").write_bytes("".join(rows).encode())
    return folder


def release(folder: Path, generation: int):
    """Each generation adds 40 concepts to 240, and a synonym to some older ones. A name's noun gives its group."""
    atoms = [conso(f"T{group}", f"A{group}", top, "MSH", suppress="O") for group, top in TOPS.items()]
    types, paths = [], []
    for number in range(240 + 40 * generation):
        rng = random.Random(number)
        group = rng.choice(list(TYPES))
        source = "DRUGS" if group == "CHEM" and number % 3 == 0 else "TINY" if number % 40 == 1 else "MSH"
        types.append(sty(f"K{number}", TYPES[group]))
        for index in range(2 + (number % 10 < generation)):
            words = [*rng.sample(ADJECTIVES, rng.randint(1, 2)), rng.choice(NOUNS[group]), f"n{number}"]
            name = " ".join(words) + (" (finding)" if group == "DISO" and index == 0 else "")
            atoms.append(conso(f"K{number}", f"A{number}x{index}", name, source, f"M{number}", code=f"D{number}"))
        if source == "MSH" and number % 2:
            paths.append(hier(f"A{number}x0", f"AROOT.A{group}", "MSH"))
    for concept, (names, group, _) in TOPICS.items():
        atoms += [conso(concept, f"{concept}x{i}", name, "MSH", concept, code=concept) for i, name in enumerate(names)]
        types.append(sty(concept, TYPES[group]))
    relations = [rel(f"K{number}", "PAR", f"K{number // 5}") for number in range(1, 240)]
    sources = [sab("MSH", "Common subjects", "2020AA"), sab("DRUGS", "Acid list", "2020AA")]
    return write(folder, MRCONSO=atoms, MRSTY=types, MRHIER=paths, MRSAB=sources, MRREL=relations)


def corpus(path: Path):
    """An abstract on each line. Every tenth defines an acronym."""
    rng, lines = random.Random(0), []
    for number in range(400):
        concept = rng.choice(list(TOPICS))
        (name, *_), _, topic = TOPICS[concept]
        before, after = (" ".join(rng.sample(topic.split(), 2)) for _ in range(2))
        lines.append(f"The {before} of {name}{f' ({concept[:2]})' * (number % 10 == 0)} was seen with {after}.\n")
    path.write_text("".join(lines))
    return path
