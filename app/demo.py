"""The simulated studies that `serve --demo` starts with."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.fits.store import queue_fit
from app.studies.rows import StudyRow
from app.studies.store import store_study
from menusim.models.spec import Spec
from menusim.study.demo import DEMO_NAME, demo_study
from menusim.study.demo_configurator import CONFIGURATOR_NAME, configurator_study


def add_demo(session: Session) -> None:
    """Stores each study and queues its fit, unless it is there already."""
    for name, make in ((DEMO_NAME, demo_study), (CONFIGURATOR_NAME, configurator_study)):
        if not session.scalar(select(StudyRow.id).where(StudyRow.simulated, StudyRow.name == name)):
            study = store_study(session, name, make(), simulated=True, currency="EUR", locale="en-IE")
            queue_fit(session, study, Spec(), user=None)
