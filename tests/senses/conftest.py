import pytest
from invented import conso, rel, sty, write

from atomsense.release.ingest import Filters, ingest
from atomsense.senses.index import Index, build_index


@pytest.fixture(scope="session")
def index_of(tmp_path_factory):
    def build(concepts, relations=()):
        """`concepts` maps an id to its type and its names, each of which may start with `SOURCE:`."""
        folder, atoms = tmp_path_factory.mktemp("index"), []
        for concept, (_, *names) in concepts.items():
            for name in names:
                source, _, text = name.rpartition(":")
                atoms.append(conso(concept, f"A{len(atoms)}", text, source or "MSH"))
        types = [sty(concept, tui) for concept, (tui, *_) in concepts.items()]
        source = write(folder / "rrf", MRCONSO=atoms, MRSTY=types, MRREL=[rel(*row) for row in relations])
        build_index(ingest(source, folder / "release", Filters(), 0), "MSH", folder / "index")
        return Index(folder / "index")

    return build
