"""What a run needs before any test."""

import gc
import os
import signal
import sys
import tempfile

import pytest


def pytest_configure(config):
    # A shell starts background jobs with Ctrl-C ignored, and programs that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The workers share one folder, so that each library is generated once.
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="ecgen-libraries-")
        config.add_cleanup(folder.cleanup)
        os.environ["ECGEN_TEST_LIBRARIES"] = folder.name
        # Tests start ecgen hundreds of times, and each would otherwise compile its modules and templates again.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        sys.dont_write_bytecode = False


def pytest_collection_finish():
    # The generator makes millions of objects, and Python would search all the tests for garbage again and again.
    gc.freeze()
    gc.set_threshold(500_000)


@pytest.fixture(autouse=True)
def _generate_on_one_core(request, monkeypatch):
    """The workers fill the cores already, so forks would only add work. A new interpreter still forks."""
    if request.path.name != "test_parallel.py":
        monkeypatch.setattr("ecgen.parallel._usable_cores", lambda: 1)


@pytest.fixture(autouse=True)
def _share_whole_curves(request, monkeypatch):
    is_exhaustive = bool(request.node.get_closest_marker("exhaustive"))
    monkeypatch.setattr("support.curves.is_exhaustive_test", is_exhaustive)
