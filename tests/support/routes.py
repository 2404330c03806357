"""The app's routes, and addresses that reach them."""

from itertools import product

from fastapi.routing import iter_route_contexts

# It breaks out of an attribute, a script and an element, and starts a formula.
AWKWARD = "=1+1\"'></script><b id=loose>"
CHOICES = {
    "format": ("csv", "xlsx"),
    "kind": ("csv", "xlsx"),
    "table": ("coefficients", "utilities"),
    "layout": ("menu-tasks",),
}


def awkward(name):
    return f"{AWKWARD}{name}"


def routes(app):
    """Each as 'METHOD /path'. A mounted folder has no method."""
    return [
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        for method in sorted((route.methods or {"MOUNT"}) - {"HEAD"})
    ]


def addresses(path, ids):
    """The path with these ids, once for each choice of file."""
    names = [name for name in CHOICES if f"{{{name}}}" in path]
    return [path.format(**ids, **dict(zip(names, each, strict=True))) for each in product(*map(CHOICES.get, names))]
