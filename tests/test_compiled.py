"""Kernels compile once, and a read-only install works."""

import pytest

MODULE = """
from mtp_study.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.parametrize(("writable_home", "second_run"), [(True, "42 1"), (False, "42 0")])
def test_a_read_only_install(project, writable_home, second_run):
    (project.folder / "module.py").write_text(MODULE)
    # A file in the folder's place stops root too, which permissions would not.
    (project.folder / "__pycache__").touch()
    home = str(project.folder / ("home" if writable_home else "__pycache__"))
    options = {"program": "python", "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    assert [project.run("module.py", **options).strip() for _ in range(2)] == ["42 0", second_run]
