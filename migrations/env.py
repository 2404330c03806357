from alembic import context

from app.database import Base, UtcDateTime
from app.schema import import_tables


def render_item(kind, item, autogen_context):
    return "sa.DateTime(timezone=True)" if isinstance(item, UtcDateTime) else False


import_tables()
context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=render_item,
)
with context.begin_transaction():
    context.run_migrations()
