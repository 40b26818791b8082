"""Load a registered model the way MLflow's users do, and replace a Parquet file of rows by its answers.

Run as a script, so that the model uses the code that it carries and not the installed package.
"""

import sys

import mlflow
import pandas as pd

if __name__ == "__main__":
    store, uri, rows = sys.argv[1:]
    mlflow.set_tracking_uri(store)
    mlflow.pyfunc.load_model(uri).predict(pd.read_parquet(rows)).to_parquet(rows)
