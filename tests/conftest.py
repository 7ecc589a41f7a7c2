import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.command import Project, needs

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def benchmark_data():
    """The folder of benchmark files. Without it a test skips, or fails in CI."""
    folder = Path(os.environ.get("MTP_STUDY_DATA", "no such folder"))
    if not (folder / "clus-hyper").is_dir():
        needs("the benchmark files: point MTP_STUDY_DATA at them")
    return folder


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
