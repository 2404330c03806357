"""`menusim` commands as real processes."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

MENUSIM = os.environ.get("MENUSIM_TEST_PROGRAM") or shutil.which("menusim", path=Path(sys.executable).parent)


@contextmanager
def running(settings, *arguments, polite=False, **options):
    # On a busy test machine, a worker that gives way to everything else would hardly run.
    environment = os.environ | settings.as_environment() | ({} if polite else {"MENUSIM_JOB_NICENESS": "0"})
    options = {"env": environment, "stdout": subprocess.PIPE, "encoding": "utf-8"} | options
    with subprocess.Popen([MENUSIM, *arguments], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_url(process):
    """The address that ends the next line of output."""
    return process.stdout.readline().split()[-1]
