"""Run by the interpreter in PYBKT_PYTHON: fit pyBKT to one file, predict another, and print the figures."""

import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import pyBKT  # type: ignore[import-not-found]
from pyBKT.models import Model  # type: ignore[import-not-found]

if not any(path.suffix in (".so", ".pyd") for path in Path(pyBKT.__file__).parent.glob("fit/E_step*")):
    sys.exit("This pyBKT is the slow pure-Python one. Build it from its source package.")

train, test = (
    pd.read_csv(path, dtype={"skill_id": str}).rename_axis("order").reset_index() for path in sys.argv[1:]
)
columns = {"user_id": "user_id", "skill_name": "skill_id", "correct": "correct", "order_id": "order"}
model = Model(seed=1)
started = perf_counter()
model.fit(data=train, defaults=columns)
fitted = perf_counter()
predicted = model.predict(data=test)
ended = perf_counter()
miss = (1 - predicted["correct"] - predicted["correct_predictions"]).abs().clip(lower=1e-9)
print(json.dumps({"fit": fitted - started, "predict": ended - fitted, "log_likelihood": np.log(miss).mean()}))
