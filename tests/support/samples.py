"""`python -m tests.support.samples` stores a sample of the current database and fit formats, with what they gave."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic.script import ScriptDirectory

from app.database import SQLITE_FILE
from app.factory import create_app
from app.resources import MIGRATIONS
from app.schema import migrate
from app.settings import Settings
from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from menusim.forecast.pick_one.setup import market_setup
from menusim.forecast.what_if import simulate
from menusim.models.fit_file import FORMAT_VERSION, load_fit, save_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.demo import demo_study
from tests.support.furnished import LOGIT, SHORT_CHAINS, furnish, furnish_pick_one
from tests.support.site import Site
from tests.support.surveys import study_of, survey

SAMPLES = Path(__file__).parents[1] / "deployment" / "samples"
REVISION = ScriptDirectory(str(MIGRATIONS)).get_current_head()
SPECS = {
    "basket": SHORT_CHAINS | {"chains": 1},
    "sce": SHORT_CHAINS | {"model": "sce", "chains": 1},
    "ea": {"model": "ea", "method": "logit"},
    "mod": {"model": "mod", "method": "latent-class", "classes": 2},
    "profiles": SHORT_CHAINS | {"model": "profiles", "chains": 1},
}


def shares_of(fit):
    """At prices 5% above base, or in a pick-one fit's example market."""
    if fit.kind == "menu":
        forecast = simulate(fit, {item.name: 1.05 * item.base_price for item in fit.menu.items})
        return [each.share.value for each in forecast.items]
    market = ProductMarket(**dict(market_setup(fit).example))
    return [each.share.value for each in simulate_market(fit, market).products]


def write_fits(folder):
    folder.mkdir(exist_ok=True)
    for name, spec in SPECS.items():
        study = study_of(survey(people=20, tasks=6)) if name == "profiles" else demo_study(respondents=20)
        save_fit(fit_study(study, Spec(**spec)), folder / f"{name}.fit")
    shares = {
        path.name: [round(share, 5) for share in shares_of(load_fit(path))] for path in sorted(folder.glob("*.fit"))
    }
    (folder / "shares.json").write_text(json.dumps(shares) + "\n")


def write_database(path):
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, redis_url=None)
        migrate((site := Site(settings, create_app(settings))).database)
        furnish_pick_one(site)
        furnish(site, study=demo_study(respondents=20), spec=LOGIT)
        site.database.engine.dispose()
        with closing(sqlite3.connect(Path(folder, SQLITE_FILE))) as connection:
            connection.executescript("DELETE FROM tokens; PRAGMA journal_mode=DELETE; VACUUM")
            path.write_bytes(lzma.compress(connection.serialize()))


if __name__ == "__main__":
    SAMPLES.mkdir(exist_ok=True)
    if not (fits := SAMPLES / f"fit-{FORMAT_VERSION}").exists():
        write_fits(fits)
    if not (database := SAMPLES / f"database-{REVISION}.db.xz").exists():
        write_database(database)
