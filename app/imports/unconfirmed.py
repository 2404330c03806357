"""Uploads that nobody has confirmed. They hold respondents' data, so they are listed, and do not stay."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from app.database import Database, now, scrub_after_commit
from app.imports.rows import UNCONFIRMED_LIFETIME, ImportRow, OriginalRow
from app.imports.uploads import ids_in
from app.studies.rows import RespondentRow
from menusim.core.names import id_key
from menusim.core.pseudonyms import is_hashed, pseudonym

ORIGINAL_LIFETIME = timedelta(hours=1)


def unconfirmed_imports() -> Select[ImportRow]:
    return select(ImportRow).where(~ImportRow.confirmed).order_by(ImportRow.id.desc())


def drop_expired(database: Database) -> None:
    """It writes only if there is something to drop, so an idle server never takes SQLite's one write lock."""
    old_originals = select(OriginalRow.import_id).where(OriginalRow.created_at < now() - ORIGINAL_LIFETIME)
    old_imports = unconfirmed_imports().where(ImportRow.created_at < now() - UNCONFIRMED_LIFETIME)
    with database.begin() as session:
        if drafts := session.scalars(old_originals).all():
            drop_originals(session, drafts)
        if rows := session.scalars(old_imports).all():
            _drop(session, rows)


def drop_originals(session: Session, import_ids: Sequence[int]) -> None:
    """A draft that has no checked tables is then empty, and goes too."""
    session.execute(delete(OriginalRow).where(OriginalRow.import_id.in_(import_ids)))
    is_empty = ImportRow.id.in_(import_ids), ~ImportRow.confirmed, ImportRow.preview.is_(None)
    session.execute(delete(ImportRow).where(*is_empty))
    scrub_after_commit(session)


def drop_uploads_of(session: Session, study_id: int, ids: Sequence[str]) -> None:
    """Drops every unconfirmed upload that may hold these respondents of the study, whichever study it was meant for.

    Original files are not searched: they all go, and an open import page sends its own again.
    """
    drop_originals(session, session.scalars(select(OriginalRow.import_id)).all())
    keys, are_hashed = set(map(id_key, ids)), any(map(is_hashed, ids))

    def may_hold_them(row: ImportRow) -> bool:
        held = ids_in(session, row)
        # Each upload has its own secret, so a hashed id could be that of anyone whose id is not known.
        if are_hashed and any(map(is_hashed, held)):
            return True
        hashed = {pseudonym(each, row.id_secret) for each in ids} if row.id_secret else set()
        return not (keys | hashed).isdisjoint(map(id_key, held))

    rows = session.scalars(unconfirmed_imports()).all()
    _drop(session, [row for row in rows if row.study_id == study_id or may_hold_them(row)])


def drop_uploads_of_study(session: Session, study_id: int) -> None:
    drop_uploads_of(session, study_id, session.scalars(select(RespondentRow.label).filter_by(study_id=study_id)).all())


def _drop(session: Session, rows: Sequence[ImportRow]) -> None:
    session.execute(delete(ImportRow).where(ImportRow.id.in_([row.id for row in rows]), ~ImportRow.confirmed))
    scrub_after_commit(session)
