"""Give menus quantities, rivals, exclusions, features and discounts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

COLUMNS = (
    ("menu_items", "max_quantity", sa.Integer, "1"),
    ("menu_items", "ours", sa.Boolean, "1"),
    ("menu_items", "excludes", sa.JSON, "[]"),
    ("menu_items", "features", sa.JSON, "{}"),
    ("menu_items", "beside", sa.JSON, "[]"),
    ("studies", "features", sa.JSON, "[]"),
    ("studies", "discounts", sa.JSON, "[]"),
)


def upgrade() -> None:
    for table, name, kind, default in COLUMNS:
        op.add_column(table, sa.Column(name, kind(), server_default=default, nullable=False))
