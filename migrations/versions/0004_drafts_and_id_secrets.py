"""Drafts of imports, the waves that an import brought, and a secret behind each study's hashed ids."""

import hmac
import json
import re
import secrets
import shutil
import zipfile
from collections.abc import Callable
from functools import partial
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

PLAIN_HASH = re.compile(r"anon-[0-9a-f]{16}\b")
CHUNK_BYTES = 4 * 2**20

Keyed = Callable[[str], str]


def upgrade() -> None:
    _add_tables()
    database = op.get_bind()
    for study in database.scalars(sa.text("SELECT id FROM studies")).all():
        secret = secrets.token_hex(32)
        database.execute(sa.text("INSERT INTO id_secrets VALUES (:study, :secret)"), {"study": study, "secret": secret})
        _name_waves(study)
        _key_study(study, partial(_keyed, secret))
    imports = _table("imports", "id", "study_id", "confirmed", "id_secret")
    for row in database.execute(sa.select(imports)).all():
        own = sa.text("SELECT secret FROM id_secrets WHERE study_id = :study")
        secret = database.scalar(own, {"study": row.study_id}) or secrets.token_hex(32)
        _key_import(row.id, partial(_keyed, secret))
        if not row.confirmed:
            database.execute(imports.update().filter_by(id=row.id).values(id_secret=secret))


def _add_tables() -> None:
    for column in (
        sa.Column("waves", sa.JSON(none_as_null=True)),
        sa.Column("revision", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("findings", sa.JSON(none_as_null=True)),
        sa.Column("id_secret", sa.String()),
    ):
        op.add_column("imports", column)
    op.create_table(
        "originals",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "import_id", sa.Integer(), sa.ForeignKey("imports.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "original_chunks",
        sa.Column("owner_id", sa.Integer(), sa.ForeignKey("originals.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "id_secrets",
        sa.Column("study_id", sa.Integer(), sa.ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("secret", sa.String(), nullable=False),
    )


def _table(name: str, *columns: str, **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns), *(sa.column(*each) for each in typed.items()))


def _name_waves(study: int) -> None:
    """Where imports and waves do not pair off, each import may have brought any of the waves."""
    database = op.get_bind()
    people = _table("respondents", "study_id", "position", variables=sa.JSON)
    imports = _table("imports", "id", "study_id", "confirmed", waves=sa.JSON)
    variables = database.scalars(sa.select(people.c.variables).filter_by(study_id=study).order_by(people.c.position))
    waves = list(dict.fromkeys(each.get("wave") or "1" for each in variables))
    query = sa.select(imports.c.id).filter_by(study_id=study).where(imports.c.confirmed).order_by(imports.c.id)
    ids = database.scalars(query).all()
    for at, import_id in enumerate(ids):
        database.execute(
            imports.update().filter_by(id=import_id).values(waves=[waves[at]] if len(ids) == len(waves) else waves)
        )


def _keyed(secret: str, text: str) -> str:
    """The plain hash is the first step of today's, so a later wave's ids still match."""
    return PLAIN_HASH.sub(
        lambda plain: f"anon-{hmac.digest(secret.encode(), plain[0].encode(), 'sha256').hex()[:20]}", text
    )


def _key_study(study: int, keyed: Keyed) -> None:
    database, people = op.get_bind(), _table("respondents", "study_id", "position", "label")
    hashed = sa.select(people).filter_by(study_id=study).where(people.c.label.like("anon-%"))
    if not (rows := database.execute(hashed).all()):
        return
    database.execute(
        sa.text("UPDATE respondents SET label = :label WHERE study_id = :study AND position = :position"),
        [{"study": study, "position": row.position, "label": keyed(row.label)} for row in rows],
    )
    _key_values("studies", {"id": study}, keyed, overview=sa.JSON)
    _key_values("jobs", {"study_id": study}, keyed, error=sa.String)
    _key_values("fits", {"study_id": study}, keyed, summary=sa.JSON)
    for fit in database.scalars(sa.text("SELECT id FROM fits WHERE study_id = :study"), {"study": study}).all():
        _rewrite_blob("fit_chunks", fit, partial(_key_fit, keyed))


def _key_import(import_id: int, keyed: Keyed) -> None:
    _key_values("imports", {"id": import_id}, keyed, preview=sa.JSON, mapping=sa.JSON)
    uploads = sa.text("SELECT id FROM uploads WHERE import_id = :id")
    for upload in op.get_bind().scalars(uploads, {"id": import_id}).all():
        _rewrite_blob("upload_chunks", upload, partial(_key_arrays, keyed))


def _key_values(name: str, which: dict[str, int], keyed: Keyed, **columns: Any) -> None:
    database, table = op.get_bind(), _table(name, *{"id", *which}, **columns)
    for row in database.execute(sa.select(table).filter_by(**which)).mappings().all():
        texts = {column: json.dumps(row[column]) for column in columns}
        if changed := {column: json.loads(keyed(text)) for column, text in texts.items() if PLAIN_HASH.search(text)}:
            database.execute(table.update().filter_by(id=row["id"]).values(changed))


def _rewrite_blob(name: str, owner: int, rewrite: Callable[[IO[bytes], IO[bytes]], bool]) -> None:
    """`rewrite` copies one file to another, and says whether they differ."""
    database, chunks = op.get_bind(), _table(name, "owner_id", "position", data=sa.LargeBinary)
    positions = database.scalars(sa.select(chunks.c.position).filter_by(owner_id=owner).order_by("position")).all()
    with TemporaryFile() as old, TemporaryFile() as new:
        for position in positions:
            old.write(
                database.execute(sa.select(chunks.c.data).filter_by(owner_id=owner, position=position)).scalar_one()
            )
        old.seek(0)
        if positions and rewrite(old, new):
            new.seek(0)
            database.execute(chunks.delete().filter_by(owner_id=owner))
            for position, data in enumerate(iter(partial(new.read, CHUNK_BYTES), b"")):
                database.execute(chunks.insert().values(owner_id=owner, position=position, data=data))


def _key_arrays(keyed: Keyed, old: IO[bytes], new: IO[bytes]) -> bool:
    """NumPy arrays, one after another, of which the first is the text that holds the ids."""
    text = np.lib.format.read_array(old, allow_pickle=False).tobytes().decode()
    np.save(header := BytesIO(), np.frombuffer(keyed(text).encode(), np.uint8))
    new.write(header.getvalue())
    shutil.copyfileobj(old, new)
    return bool(PLAIN_HASH.search(text))


def _key_fit(keyed: Keyed, old: IO[bytes], new: IO[bytes]) -> bool:
    with zipfile.ZipFile(old) as source, zipfile.ZipFile(new, "w") as target:
        for name in source.namelist():
            with source.open(name) as array, target.open(name, "w", force_zip64=True) as copy:
                if name == "header.npy":
                    _key_arrays(keyed, array, copy)
                else:
                    shutil.copyfileobj(array, copy)
    return True
