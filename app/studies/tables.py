from sqlalchemy.orm import Mapped

from app.database import Row


class StudyRow(Row):
    __tablename__ = "studies"

    name: Mapped[str]
