import subprocess
import tarfile
from io import BytesIO

import pytest

from tests.conftest import missing
from tests.support.site import ROOT

RELEASE = "7e05cba"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    try:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        missing(f"this is not a checkout that has commit {RELEASE}")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder := tmp_path_factory.mktemp("release"), filter="data")
    return folder
