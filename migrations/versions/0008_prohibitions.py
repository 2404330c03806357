"""Keep with a menu's items what their design prohibited."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("menu_items", sa.Column("prohibitions", sa.JSON(), server_default="[]", nullable=False))
