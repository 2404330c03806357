"""The `menusim` command, run in this process."""

import csv
import io
import sys
from types import SimpleNamespace

import pytest

from app.cli.main import main


@pytest.fixture
def menusim(monkeypatch, capsys, tmp_path):
    """`menusim(*arguments, status=0)` runs in an empty folder, and gives `out`, `err` and `out` as CSV `rows`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["menusim", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        assert ending.value.code == status, err
        return SimpleNamespace(out=out, err=err, rows=list(csv.DictReader(io.StringIO(out))))

    return run
