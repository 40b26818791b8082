"""Load a stored model the way MLflow's users do, and answer a table. Both tables are Arrow, on stdin and stdout.

Run as a script, so that the model uses the code that it carries and not the installed package.
"""

import sys
from contextlib import redirect_stdout
from io import BytesIO
from pathlib import Path

if __name__ == "__main__":
    # Where the model lacks its code, Python would find the installed package, which a server need not have.
    if not Path(sys.argv[1], "code/atomsense/__init__.py").is_file():
        sys.exit("its code is missing")

    import mlflow
    import pandas as pd

    rows = pd.read_feather(BytesIO(sys.stdin.buffer.read()))
    answers = BytesIO()
    with redirect_stdout(sys.stderr):
        mlflow.pyfunc.load_model(sys.argv[1]).predict(rows).to_feather(answers)
    sys.stdout.buffer.write(answers.getvalue())
