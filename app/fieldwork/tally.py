"""How the fieldwork is going."""

from collections import Counter
from statistics import median

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.fieldwork.interviews import is_under_way
from app.fieldwork.rows import InterviewRow, SurveyRow
from app.fieldwork.surveys import exercise_of


class TaskTally(BaseModel):
    task: int
    reached: int
    dropped_out: int = Field(description="Those who left it unanswered, and are no longer under way")


class Tally(BaseModel):
    starts: int = Field(description="Those who consented and answered the background questions")
    completes: int
    under_way: int = Field(description="Unfinished, and active in the last 20 minutes")
    dropped_out: int
    screened_out: int
    over_cap: int = Field(description="Those who came back to finish after the survey had filled")
    not_in_study: int = Field(description="Complete interviews that have yet to be added to the study")
    median_seconds: float | None = Field(description="For all the tasks of a complete interview")
    completes_by_version: list[int]
    tasks: list[TaskTally]


def tally_of(session: Session, survey: SurveyRow) -> Tally:
    questionnaire, row = exercise_of(survey).design.questionnaire, InterviewRow
    columns = (row.outcome, row.version, row.answered, row.seconds, row.collected, is_under_way().label("is_active"))
    interviews = session.execute(select(*columns).where(row.survey_id == survey.id)).all()
    complete = [each for each in interviews if each.outcome == "complete"]
    unfinished = [each for each in interviews if each.outcome == "started"]
    left_at = Counter(each.answered + 1 for each in unfinished if survey.state == "closed" or not each.is_active)
    furthest = Counter(each.answered + (each.outcome == "started") for each in interviews)
    outcomes, versions = Counter(each.outcome for each in interviews), Counter(each.version for each in complete)
    return Tally(
        starts=len(interviews),
        completes=len(complete),
        under_way=len(unfinished) - left_at.total(),
        dropped_out=left_at.total(),
        screened_out=outcomes["screened_out"],
        over_cap=outcomes["full"],
        not_in_study=sum(not each.collected for each in complete),
        median_seconds=median(each.seconds for each in complete) if complete else None,
        completes_by_version=[versions[version + 1] for version in range(questionnaire.version_count)],
        tasks=[
            TaskTally(task=task, reached=sum(n for at, n in furthest.items() if at >= task), dropped_out=left_at[task])
            for task in range(1, int(questionnaire.numbers.max()) + 1)
        ],
    )
