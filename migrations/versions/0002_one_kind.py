"""Spell a study's kind as the library does, and name the tasks' column for both kinds."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("UPDATE studies SET kind = 'pick-one' WHERE kind = 'profile'")
    op.execute("ALTER TABLE tasks RENAME COLUMN prices TO shown")
