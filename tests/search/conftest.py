import sys

import pytest

from ecgen.cli.main import main


@pytest.fixture
def ecgen(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder, and returns its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["ecgen", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code or 0, *capsys.readouterr())

    return run
