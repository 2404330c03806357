"""Installs menusim from the lock file into .venv, then runs it. It needs only Python 3.11 or newer, and pip.

python run.py serve --demo    any menusim command
python run.py test            the tests, with any options of pytest
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

UV = "uv==0.14.0"
ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools" / "bin"
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def install(for_tests: bool) -> None:
    if not shutil.which("uv", path=TOOLS):
        print("Installing menusim. This happens once.", file=sys.stderr)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-user"]
        subprocess.run([*pip, "--target", TOOLS.parent, UV], check=True)
    # Compiling now keeps it out of the first start, where several processes would each do it.
    first_time = [] if PROGRAMS.is_dir() else ["--python", sys.executable, "--compile-bytecode"]
    sync = [
        shutil.which("uv", path=TOOLS),
        "sync",
        "--frozen",
        "--inexact",
        "--quiet",
        "--dev" if for_tests else "--no-dev",
        *first_time,
    ]
    subprocess.run(sync, cwd=ROOT, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(PROGRAMS.parent)}, check=True)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("menusim needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    try:
        install(testing)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed. The lines above say why.")
    if testing:
        os.chdir(ROOT)
    command = [PROGRAMS / "pytest", *arguments[1:]] if testing else [PROGRAMS / "menusim", *arguments]
    if os.name == "nt":
        # Ctrl-C reaches the command too, which must be left to stop in good order.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
