"""Race atomsense against what one would use instead. Run it in the project, after `dvc repro`, on a quiet machine.

python benchmarks/speed.py [RACE...]

Each contender has a process of its own and all the cores. Both sides get the same warm-up, and the median run counts.
A baseline is shown at its defaults and, where its documentation offers faster settings, at those too.
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from races.timing import Rules

# Each race, and the module that has it. Those of answering come first.
RACES = {
    "first": "answering",
    "terms": "answering",
    "http": "serving",
    "annotate": "annotation",
    "hpo": "annotation",
    "promote": "answering",
    "ingest": "ingestion",
    "relations": "ingestion",
    "encoding": "encoding",
    "training": "training",
    "waterfall": "waterfall",
    "algorithm1": "pagerank",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("races", nargs="*", metavar="RACE", help=f"any of {', '.join(RACES)}; by default all")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each contender")
    parser.add_argument("--size", type=float, default=1.0, help="a factor on the amount of work")
    parser.add_argument("--alias", default="challenger", help="of the models that are served")
    arguments = parser.parse_args()
    if unknown := set(arguments.races) - set(RACES):
        parser.error(f"there is no race {min(unknown)!r}")
    print("| Work | atomsense | Baseline | Baseline's | Times as fast |\n|---|---|---|---|---|", flush=True)
    for name in arguments.races or RACES:
        race = getattr(import_module(f"races.{RACES[name]}"), name)
        with tempfile.TemporaryDirectory() as scratch:
            race(Rules(Path(scratch), arguments.runs, arguments.size, arguments.alias))


if __name__ == "__main__":
    main()
