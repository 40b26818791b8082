"""Write RRF with the UMLS's row counts, name lengths and skew. It is nonsense, and serves for time and memory only.

python benchmarks/synthetic.py FOLDER [SHARE]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from atomsense.formats.rrf import COLUMNS
from atomsense.release.semantic_types import TYPE_NAMES

ATOMS, CONCEPTS, PATHS, RELATIONS, DEFINITIONS, WORDS = 17e6, 4.5e6, 35e6, 60e6, 0.5e6, 1.5e6
SOURCES, HUBS, HUB_NEIGHBOURS, NODES, ROWS_AT_ONCE = 160, 10, 100_000, 1500, 1_000_000
SYLLABLES = pl.Series([consonant + vowel for consonant in "bcdfglmnprstvz" for vowel in ("a", "e", "i", "o", "ul")])
TYPES = pl.Series(list(TYPE_NAMES))


def generate(folder, share=1.0, tables=("MRCONSO", "MRSTY", "MRHIER", "MRREL", "MRDEF", "MRSAB")):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    atoms, concepts = int(ATOMS * share), int(CONCEPTS * share)
    # Most concepts have an atom or two, and a few have hundreds.
    sizes = rng.lognormal(0, 1.3, concepts)
    concept_of = np.sort(np.r_[np.arange(concepts), rng.choice(concepts, atoms - concepts, p=sizes / sizes.sum())])
    type_of = rng.permutation(len(TYPES))[skewed(rng, len(TYPES), concepts)]
    words = vocabulary(int(WORDS * share**0.7))

    def write(table, size, rows):
        if table not in tables:
            return
        with (folder / f"{table}.RRF").open("wb") as file:
            for start in range(0, int(size), ROWS_AT_ONCE):
                given = pl.DataFrame(rows(np.arange(start, min(int(size), start + ROWS_AT_ONCE))))
                fields = given.select(
                    name if name in given.columns else pl.lit("").alias(name) for name in COLUMNS[table]
                )
                fields.write_csv(file, separator="|", line_terminator="|\n", quote_style="never", include_header=False)

    def names(concept, length):
        """Synonyms share their first word, and a type has words of its own."""
        places = skewed(rng, len(words), (len(concept), 40))
        places[:, 0] = concept * 7919 % len(words)
        places[:, 1] = (places[:, 1] * len(TYPES) + type_of[concept]) % len(words)
        edges = np.r_[0, length.cumsum()]
        return joined(words.gather(places[np.arange(40) < length[:, None]]), edges, " ")

    def conso(atom):
        concept = concept_of[atom]
        source = (type_of[concept] * (rng.random(len(atom)) < 0.3) + skewed(rng, SOURCES, len(atom))) % SOURCES
        length = np.clip(rng.lognormal(1.45, 0.6, len(atom)), 1, 40).astype(int)
        first = (concept != concept_of[atom - 1]).astype(int)
        return {
            "CUI": ids("X", concept),
            "LAT": pl.Series(["SPA", "ENG"]).gather((rng.random(len(atom)) < 10.5 / 17).astype(int)),
            "TS": pl.Series(["S", "P"]).gather(first),
            "LUI": ids("L", atom),
            "STT": "PF",
            "SUI": ids("S", atom),
            "ISPREF": "Y",
            "AUI": ids("A", atom),
            "SAUI": ids("", atom),
            "SCUI": ids("", concept),
            "SAB": "SOURCE" + pl.Series(source).cast(pl.String),
            "TTY": "SY",
            "CODE": ids("", concept),
            "STR": names(concept, length),
            "SRL": "0",
            "SUPPRESS": pl.Series(["O", "N"]).gather((rng.random(len(atom)) < 0.86).astype(int)),
            "CVF": "256",
        }

    ancestors = ids("A", rng.integers(atoms, size=200_000))
    tails = joined(ancestors.gather(rng.integers(len(ancestors), size=800_000)), np.arange(0, 800_001, 8), ".")

    def hierarchy(row):
        atom = (row // 7 * (atoms / (PATHS * share / 7))).astype(int)  # one atom in three has paths, seven each
        node = ancestors.gather((type_of[concept_of[atom]] * 11 + skewed(rng, 12, len(row)) ** 2) % NODES)
        pointer = ancestors[0] + "." + node + "." + tails.gather(rng.integers(len(tails), size=len(row)))
        return {
            "CUI": ids("X", concept_of[atom]),
            "AUI": ids("A", atom),
            "CXN": row % 7 + 1,
            "PAUI": pointer.str.tail(9),
            "SAB": "SOURCE0",
            "RELA": "isa",
            "PTR": pointer,
        }

    def relations(row):
        """Both directions of each link."""
        link, back = row // 2, row % 2 == 1
        one = (link * (concepts / (RELATIONS * share / 2))).astype(int)
        to_hub = link % (RELATIONS // 2 // (HUBS * HUB_NEIGHBOURS)) == 0
        other = np.where(to_hub, link // 30 % HUBS, (one // 8 + link % 7 * (link % 5 > 1) * 104_729) % concepts)
        first, second = np.where(back, other, one), np.where(back, one, other)
        kinds = pl.Series(["RO", "RO", "PAR", "CHD", "RB", "RN", "RO", "RO", "SY", "SY"])
        return {
            "CUI1": ids("X", first),
            "AUI1": ids("A", first),
            "STYPE1": "SCUI",
            "REL": kinds.gather(link % 5 * 2 + back),
            "CUI2": ids("X", second),
            "AUI2": ids("A", second),
            "STYPE2": "SCUI",
            "RELA": "has_part",
            "RUI": ids("R", row),
            "SAB": "SOURCE0",
            "SL": "SOURCE0",
            "SUPPRESS": "N",
        }

    def types(row):
        concept = row % concepts
        return {"CUI": ids("X", concept), "TUI": TYPES.gather((type_of[concept] + row // concepts) % len(TYPES))}

    def definitions(row):
        return {"CUI": ids("X", row), "SAB": "SOURCE0", "DEF": names(row, np.full(len(row), 35)), "SUPPRESS": "N"}

    def sources(row):
        return {"RSAB": "SOURCE" + pl.Series(row).cast(pl.String), "SON": words[row], "IMETA": "2024AA", "CURVER": "Y"}

    write("MRCONSO", atoms, conso)
    write("MRSTY", 1.1 * concepts, types)
    write("MRHIER", PATHS * share, hierarchy)
    write("MRREL", RELATIONS * share, relations)
    write("MRDEF", DEFINITIONS * share, definitions)
    write("MRSAB", SOURCES, sources)
    return folder


def predecessor(release, folder):
    """The same release without one concept in a hundred and one atom in fifty. Its other tables are links."""
    folder.mkdir(parents=True)
    for table in release.iterdir():
        if table.name != "MRCONSO.RRF":
            (folder / table.name).hardlink_to(table)
    plain = {"separator": "\t", "has_header": False, "quote_char": None}
    lines = pl.scan_csv(release / "MRCONSO.RRF", new_columns=["line"], **plain)
    kept = lines.filter(pl.col("line").str.head(9).hash() % 100 > 0, pl.col("line").hash() % 50 > 0)
    kept.sink_csv(folder / "MRCONSO.RRF", include_header=False, quote_style="never")


def skewed(rng, choices, size):
    """By Zipf's law."""
    return ((choices + 1) ** rng.random(size, np.float32)).astype(np.int64).clip(1, choices) - 1


def ids(letter, numbers):
    return letter + pl.Series(numbers + 10_000_000).cast(pl.String)


def vocabulary(size):
    digits = (np.arange(size) + len(SYLLABLES) ** 2) * 37
    parts = [SYLLABLES.gather(digits // len(SYLLABLES) ** place % len(SYLLABLES)) for place in range(5)]
    return (
        parts[0] + parts[1] + parts[2] + parts[3] + parts[4].zip_with(pl.Series(digits > 5e6), pl.Series([""] * size))
    )


def joined(pieces, edges, separator):
    return pl.Series(pa.LargeListArray.from_arrays(edges, pieces.to_arrow())).list.join(separator)


if __name__ == "__main__":
    generate(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 1.0)
