import io
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from app.archives.backups import back_up, restore
from app.archives.studies import LEFT_BEHIND, rows_of_study
from app.database import Base
from menusim.core.errors import InputError
from tests.support.furnished import furnish, study_files
from tests.support.uploads import IMPORTS, study_of

# What belongs to a server, and not to one study.
SERVERS_OWN = {"users", "tokens", "sign_in_attempts", "audit_entries", "checkpoint_chunks", "original_chunks"}


def contents(site, but=()):
    with site.database.begin() as session:
        tables = [table for table in Base.metadata.sorted_tables if table.name not in but]
        return {table.name: session.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


def as_users_see_it(site, study):
    url = f"/api/v1/studies/{study}"
    fits, uploads = (site.admin.get(f"{url}/{part}").json()["items"] for part in ("fits", "uploads"))
    done = [fit for fit in fits if fit["job"]["state"] == "done"]
    assert [fit["job"]["result_url"] for fit in done] == [f"/fits/{fit['id']}" for fit in done]
    return {
        "parts": [site.admin.get(f"{url}/{part}").json() for part in ("menu", "tasks?limit=500", "respondents")],
        "scenarios": [(each["name"], each["content"]) for each in site.admin.get(f"{url}/scenarios").json()["items"]],
        "uploads": [site.admin.get(f"{url}/uploads/{each['id']}").content for each in uploads],
        "fits": [
            (fit["name"], fit["published"], site.admin.get(f"/api/v1/fits/{fit['id']}/file").content) for fit in done
        ],
    }


@pytest.fixture(params=["SQLite to PostgreSQL", "PostgreSQL to SQLite"])
def sites(request, sqlite_site, postgres_site):
    return (sqlite_site, postgres_site) if request.param.startswith("SQLite") else (postgres_site, sqlite_site)


def test_a_backup_restores_every_row_and_the_server_goes_on(sites, tmp_path):
    source, target = sites
    furnish(source)
    headers, deleted = source.admin.headers, source.add_study()
    source.admin.delete(f"/api/v1/studies/{deleted}").raise_for_status()
    back_up(source.database, backup := tmp_path / "night.backup")
    assert backup.stat().st_mode & 0o077 == 0

    restore(target.database, backup)
    assert contents(target, but=["audit_entries"]) == contents(source, but=["audit_entries"])
    assert target.anonymous.get("/api/v1/audit", headers=headers).json()["items"][0]["action"] == "backup.restored"
    assert target.add_study() > deleted
    before = contents(target)
    with pytest.raises(InputError, match="has users or studies"):
        restore(target.database, backup)
    assert contents(target) == before


def test_a_study_moves_to_another_server_whole_and_without_its_people(sites):
    source, target = sites
    source.add_study(name="Stays at home")
    study, neighbour = furnish(source).study_id, furnish(target).study_id
    before, grants = as_users_see_it(target, neighbour), contents(target)["grants"]
    target.add_study()

    archive = source.admin.get(f"/api/v1/studies/{study}/archive").content
    assert b"Stays at home" not in archive
    assert b"@example.com" not in archive
    copy = target.admin.post("/api/v1/archives", files={"archive": archive}).json()["id"]
    assert as_users_see_it(target, copy) == as_users_see_it(source, study)
    assert (as_users_see_it(target, neighbour), contents(target)["grants"]) == (before, grants)
    for table, which in rows_of_study(study, all_fits=True).items():
        with source.database.begin() as theirs, target.database.begin() as ours:
            copied = ours.execute(select(table).where(rows_of_study(copy, all_fits=True)[table])).all()
            assert len(copied) == len(theirs.execute(select(table).where(which)).all()), table.name


def test_an_archive_can_hold_the_published_fit_alone(sqlite_site):
    study = furnish(sqlite_site).study_id
    archive = sqlite_site.admin.get(f"/api/v1/studies/{study}/archive?fits=published").content
    copy = sqlite_site.admin.post("/api/v1/archives", files={"archive": archive}).json()["id"]
    assert [published for _, published, _ in as_users_see_it(sqlite_site, copy)["fits"]] == [True]


def test_a_copy_is_named_as_one_and_leaves_unconfirmed_uploads_behind(sqlite_site):
    study, files = sqlite_site.add_study(name="Lunch"), study_files(study_of("unconfirmed-7f3a", "other"))
    for route in (IMPORTS, f"{IMPORTS}/drafts"):
        sqlite_site.admin.post(route, files=files, data={"study_id": study}).raise_for_status()
    archive = sqlite_site.admin.get(f"/api/v1/studies/{study}/archive").content
    assert b"unconfirmed-7f3a" not in archive
    copies = [sqlite_site.admin.post("/api/v1/archives", files={"archive": archive}).json() for _ in range(2)]
    assert [copy["name"] for copy in copies] == ["Lunch (copy)", "Lunch (copy 2)"]


def test_every_table_is_known_to_go_with_a_study_or_not(shared_app):
    exported = {table.name for table in rows_of_study(1, all_fits=True)}
    assert set(Base.metadata.tables) - exported == SERVERS_OWN | set(LEFT_BEHIND)


def test_a_damaged_or_wrong_file_is_refused_and_stores_nothing(sqlite_site, tmp_path):
    whole = sqlite_site.admin.get(f"/api/v1/studies/{furnish(sqlite_site).study_id}/archive").content
    back_up(sqlite_site.database, backup := tmp_path / "backup")

    def edited(statement):
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            connection.deserialize(whole)
            connection.execute(statement)
            return connection.serialize()

    damaged = [b"", b"item,section\nTea,Drinks\n", whole[: len(whole) // 2], backup.read_bytes()]
    statements = [
        "DROP TABLE tasks",
        "DELETE FROM jobs",
        "UPDATE fit_chunks SET data = x'00'",
        "CREATE VIEW v AS SELECT 1",
    ]
    messages = dict.fromkeys([*damaged, *map(edited, statements)], "not a whole study archive")
    messages[edited("UPDATE alembic_version SET version_num = '9999'")] = "A newer menusim"
    before = contents(sqlite_site)
    for content, message in messages.items():
        response = sqlite_site.admin.post("/api/v1/archives", files={"archive": ("mine.menusim", io.BytesIO(content))})
        assert response.status_code == 422
        assert message in response.json()["error"]["message"]
    assert contents(sqlite_site) == before
