"""Load a stored model the way MLflow's users do, and answer a table. Both tables are Arrow, on stdin and stdout.

Run as a script, so that the model uses the code that it carries and not the installed package.
"""

import sys
from contextlib import redirect_stdout
from io import BytesIO
from pathlib import Path

if __name__ == "__main__":
    import mlflow
    import pandas as pd

    rows, answers = pd.read_feather(BytesIO(sys.stdin.buffer.read())), BytesIO()
    with redirect_stdout(sys.stderr):
        mlflow.pyfunc.load_model(sys.argv[1]).predict(rows).to_feather(answers)
    # Where the model lacks its code, Python finds the installed package, which a server need not have.
    if not Path(str(sys.modules["atomsense"].__file__)).resolve().is_relative_to(Path(sys.argv[1]).resolve()):
        sys.exit("its code is missing")
    sys.stdout.buffer.write(answers.getvalue())
