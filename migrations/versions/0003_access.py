"""Take costs out of share links, delete the dead ones, count the edits of a user, and note who made a password link."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

LINKS = sa.table("share_links", sa.column("id"), sa.column("report", sa.JSON))


def upgrade() -> None:
    op.add_column("users", sa.Column("version", sa.Integer(), server_default="1", nullable=False))
    op.add_column("tokens", sa.Column("issuer_id", sa.Integer(), nullable=True))
    op.add_column("share_links", sa.Column("with_costs", sa.Boolean(), server_default="0", nullable=False))
    op.execute(
        "DELETE FROM share_links WHERE user_id IN (SELECT id FROM users WHERE role = 'viewer') AND NOT EXISTS "
        "(SELECT 1 FROM grants WHERE grants.user_id = share_links.user_id AND grants.study_id = share_links.study_id)"
    )
    connection = op.get_bind()
    for link_id in connection.scalars(sa.select(LINKS.c.id)).all():
        this = LINKS.c.id == link_id
        report = connection.scalar(sa.select(LINKS.c.report).where(this))
        _blank_costs(report["forecast"])
        connection.execute(LINKS.update().where(this).values(report=report))


def _blank_costs(forecast: dict) -> None:
    if "items" in forecast:
        parts = [forecast["totals"], *forecast["items"]]
    else:
        parts = [forecast["ours"], *forecast["products"]]
    for part in parts:
        part.update({name: None for name in ("cost", "profit", "profit_per_customer") if name in part})
