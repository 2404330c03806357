"""A respondent's way through a survey. Each step can be repeated, and then changes nothing."""

import hmac
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, func, insert, or_, select, update
from sqlalchemy.orm import Session

from app.accounts.tokens import digest_of
from app.database import now
from app.fieldwork.links import Link
from app.fieldwork.rows import AnswerRow, InterviewRow, Outcome, SurveyRow
from app.fieldwork.setup import MAX_INTERVIEWS, Setup
from app.fieldwork.surveys import exercise_of, lock_survey
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.core.pseudonyms import is_hashed, pseudonym
from menusim.design.answers import Answer, check_answer
from menusim.design.preview import DesignTask, tasks_of_version
from menusim.importing.personal import is_address

# An interview that has been idle for longer gives up its place under the cap, and its version is dealt again.
IDLE = timedelta(minutes=20)
MAX_STARTS_IN_MINUTE = 3000
LONGEST_TASK_SECONDS = 3600.0

Status = Outcome | Literal["new", "paused", "closed", "elsewhere", "no_id"]
EXITS = {"complete": "complete", "screened_out": "screened_out", "full": "full", "closed": "full"}


class Progress(BaseModel):
    status: Status
    answered: int = 0
    tasks: list[DesignTask] | None = Field(None, description="All of them, at the start or on return")
    redirect: str | None = None


def is_under_way() -> ColumnElement[bool]:
    return and_(InterviewRow.outcome == "started", InterviewRow.active_at > now() - IDLE)


@dataclass
class Visit:
    """One request. `key` is a random text that the browser made and keeps, without which an interview is shut."""

    session: Session
    survey: SurveyRow
    key: str
    query: str

    @property
    def setup(self) -> Setup:
        return exercise_of(self.survey).setup

    @cached_property
    def link(self) -> Link:
        return Link(self.query, self.setup.id_parameter)

    @cached_property
    def respondent(self) -> str:
        return pseudonym(self.link.panel_id or f"key {self.key}", self.survey.id_secret)

    def resume(self) -> Progress:
        interview = self._interview()
        return self._with_tasks(self._status(interview), interview)

    def start(self, consents: bool, background: dict[str, str]) -> Progress:
        """Of someone who does not consent, nothing is stored."""
        if consents:
            lock_survey(self.session, self.survey)
        if (status := self._status(interview := self._interview())) != "new":
            return self._with_tasks(status, interview)
        if not consents:
            return self._progress("screened_out")
        variables = self._variables(background)
        self._check_rate()
        interview = InterviewRow(survey_id=self.survey.id, respondent=self.respondent, key_digest=digest_of(self.key))
        if any(variables[each.name] in each.screen_out for each in self.setup.questions):
            interview.outcome = "screened_out"
        else:
            interview.outcome, interview.version, interview.variables = "started", self._rarest_version(), variables
        self.session.add(interview)
        # At once, since every other start waits for the lock.
        self.session.commit()
        return self._with_tasks(interview.outcome, interview)

    def answer(self, task: int, answer: Answer) -> Progress:
        """The first answer to a task stands."""
        if (interview := self._interview()) is None:
            raise HTTPException(409, "This interview has not been started.")
        if (status := self._status(interview)) != "started" or task <= interview.answered:
            return self._progress(status, interview)
        if task > interview.answered + 1:
            raise HTTPException(409, f"Task {interview.answered + 1} comes first.")
        design = exercise_of(self.survey).design
        rows = design.questionnaire.rows_of(interview.version or 0)
        check_answer(design, int(rows[task - 1]), answer)
        if answer.seconds is not None:
            answer = answer.model_copy(update={"seconds": min(answer.seconds, LONGEST_TASK_SECONDS)})
        outcome = self._last_outcome() if task == len(rows) else "started"
        # Of two requests at once, the later one finds no row here.
        step = update(InterviewRow).filter_by(id=interview.id, answered=task - 1)
        seconds = interview.seconds + (answer.seconds or 0)
        step = step.values(answered=task, outcome=outcome, seconds=seconds, active_at=now())
        connection = self.session.connection()
        if not connection.execute(step).rowcount:
            self.session.refresh(interview)
            return self._progress(interview.outcome, interview)
        stored = {"interview_id": interview.id, "task": task, "answer": answer.model_dump(exclude_none=True)}
        connection.execute(insert(AnswerRow), stored)
        return self._progress(outcome).model_copy(update={"answered": task})

    def _interview(self) -> InterviewRow | None:
        return self.session.scalar(select(InterviewRow).filter_by(survey_id=self.survey.id, respondent=self.respondent))

    def _status(self, interview: InterviewRow | None) -> Status:
        # A text that looks like a pseudonym would be stored as it is.
        if is_hashed(self.link.panel_id) or (self.setup.requires_id and not self.link.panel_id):
            return "no_id"
        if interview is not None:
            if not hmac.compare_digest(interview.key_digest, digest_of(self.key)):
                return "elsewhere"
            return "closed" if (interview.outcome, self.survey.state) == ("started", "closed") else interview.outcome
        if self.survey.state != "open":
            return self.survey.state
        return "full" if self._is_full(_holds_place()) else "new"

    def _count(self, *which: ColumnElement[bool]) -> int:
        return self.session.scalar(select(func.count()).where(InterviewRow.survey_id == self.survey.id, *which)) or 0

    def _is_full(self, counts: ColumnElement[bool]) -> bool:
        return self.setup.cap is not None and self._count(counts) >= self.setup.cap

    def _last_outcome(self) -> Outcome:
        """Someone who comes back after giving up their place may find it taken."""
        if self.setup.cap is not None:
            lock_survey(self.session, self.survey)
        return "full" if self._is_full(InterviewRow.outcome == "complete") else "complete"

    def _check_rate(self) -> None:
        recent = func.count().filter(InterviewRow.created_at > now() - timedelta(minutes=1))
        in_all, in_minute = self.session.execute(
            select(func.count(), recent).where(InterviewRow.survey_id == self.survey.id)
        ).one()
        if in_minute >= MAX_STARTS_IN_MINUTE or in_all >= MAX_INTERVIEWS:
            raise HTTPException(429, "This survey takes no more interviews for now.", {"Retry-After": "10"})

    def _rarest_version(self) -> int:
        query = select(InterviewRow.version, func.count()).filter_by(survey_id=self.survey.id).where(_holds_place())
        counts = dict(self.session.execute(query.group_by(InterviewRow.version)).all())
        versions = range(1, exercise_of(self.survey).design.questionnaire.version_count + 1)
        return min(versions, key=lambda version: counts.get(version, 0))

    def _variables(self, background: dict[str, str]) -> dict[str, str]:
        for each in self.setup.questions:
            if background.get(each.name) not in each.choices:
                raise refusal(f"Answer {quoted(each.name)} with one of its choices.", "background")
        linked = {name: self.link.variable(name) for name in self.setup.variables}
        asked = {each.name: background[each.name] for each in self.setup.questions}
        return asked | {name: "" if is_address(value) else value for name, value in linked.items()}

    def _progress(self, status: Status, interview: InterviewRow | None = None) -> Progress:
        address = getattr(self.setup.redirects, EXITS[status]) if status in EXITS else None
        answered = interview.answered if interview and status not in ("elsewhere", "no_id") else 0
        return Progress(status=status, answered=answered, redirect=address and self.link.filled(address))

    def _with_tasks(self, status: Status, interview: InterviewRow | None) -> Progress:
        progress = self._progress(status, interview)
        if status == "started" and interview and interview.version:
            progress.tasks = tasks_of_version(exercise_of(self.survey).design, interview.version)
        return progress


def _holds_place() -> ColumnElement[bool]:
    return or_(InterviewRow.outcome == "complete", is_under_way())
