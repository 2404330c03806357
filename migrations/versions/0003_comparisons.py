"""comparisons"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "comparisons",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("quick", sa.Boolean(), nullable=False),
        sa.Column("refused", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name=op.f("fk_comparisons_study_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_comparisons")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("comparisons", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_comparisons_study_id"), ["study_id"], unique=False)

    with op.batch_alter_table("fits", schema=None) as batch_op:
        batch_op.add_column(sa.Column("comparison_id", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("share_points", sa.JSON(none_as_null=True), nullable=True))
        batch_op.create_index(batch_op.f("ix_fits_comparison_id"), ["comparison_id"], unique=False)
        batch_op.create_foreign_key(
            batch_op.f("fk_fits_comparison_id"), "comparisons", ["comparison_id"], ["id"], ondelete="SET NULL"
        )
        batch_op.drop_column("validation")

    with op.batch_alter_table("jobs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("worker", sa.String(), nullable=True))
