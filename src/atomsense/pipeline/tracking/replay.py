"""Load a stored model the way MLflow's users do, and answer a table. Both tables are Arrow, on stdin and stdout.

Run as a script, so that the model uses the code that it carries and not the installed package.
"""

import sys
from contextlib import redirect_stdout
from io import BytesIO

if __name__ == "__main__":
    import mlflow
    import pandas as pd

    rows, answers = pd.read_feather(BytesIO(sys.stdin.buffer.read())), BytesIO()
    with redirect_stdout(sys.stderr):
        mlflow.pyfunc.load_model(sys.argv[1]).predict(rows).to_feather(answers)
    sys.stdout.buffer.write(answers.getvalue())
