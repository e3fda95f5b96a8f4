"""pyBKT needs older libraries than ours, so it runs in an environment of its own.

python -m venv pybkt
pybkt/bin/pip install "numpy<2" scikit-learn==1.5.2 pandas requests setuptools wheel pybind11
pybkt/bin/pip install --no-binary pyBKT --no-build-isolation pyBKT==1.4.3
export PYBKT_PYTHON=$PWD/pybkt/bin/python
"""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd


def pybkt(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float] | None:
    """The seconds to `fit` and to `predict` from memory, and the `log_likelihood` per test answer.

    The logs have the columns user_id, skill_id and correct, in the order of answering.
    """
    if not (python := os.environ.get("PYBKT_PYTHON")):
        print("  skipped: set PYBKT_PYTHON, as benchmarks/peers.py explains")
        return None
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("train.csv", "test.csv")]
        for log, path in zip((train, test), paths, strict=True):
            log[["user_id", "skill_id", "correct"]].to_csv(path, index=False)
        # Isolated, so that no benchmark beside the script stands in for a library of the same name.
        command = [python, "-I", str(Path(__file__).with_name("pybkt_peer.py")), *map(str, paths)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
