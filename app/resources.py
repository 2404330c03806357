"""Where the templates, static files and migrations are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel holds them inside this package, and a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
MIGRATIONS = _ROOT / "migrations"
