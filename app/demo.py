"""The simulated study that `serve --demo` starts with."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.fits.store import queue_fit
from app.studies.rows import StudyRow
from app.studies.store import store_study
from menusim.models.spec import Spec
from menusim.study.demo import DEMO_NAME, demo_study


def add_demo(session: Session) -> None:
    """Stores the study and queues its fit, unless it is there already."""
    if session.scalar(select(StudyRow.id).where(StudyRow.simulated, StudyRow.name == DEMO_NAME)):
        return
    study = store_study(session, DEMO_NAME, demo_study(), simulated=True, currency="EUR", locale="en-IE")
    queue_fit(session, study, Spec(), user=None)
