"""A pick-one fit's probabilities for the tasks of an uploaded file."""

from pydantic import BaseModel

from menusim.core.numbers import DecimalMark
from menusim.evaluation.pick_one_prediction import concept_prediction_sheet, predict_concepts, tasks_for
from menusim.importing.pick_one_study import REQUIRED_COLUMNS
from menusim.models.fit import Fit
from menusim.tables.sheets import Sheet
from menusim.tables.sources import File
from menusim.tables.table import read_table

# The answer is computed while the caller waits.
MAX_CONCEPTS_PREDICTED = 200_000


class ConceptPrediction(BaseModel):
    respondent: str
    task: str
    concept: str
    probability: float


class ConceptPredictions(BaseModel):
    converged: bool
    concepts: list[ConceptPrediction]


def predict_file(fit: Fit, file: File, new_respondents: bool, decimal_mark: DecimalMark | None) -> Sheet:
    table = read_table(file, REQUIRED_COLUMNS)
    if len(table) > MAX_CONCEPTS_PREDICTED:
        raise file.error(
            f"One request takes at most {MAX_CONCEPTS_PREDICTED:,} rows. Split it, or use 'menusim predict'."
        )
    study = tasks_for(fit, table, decimal_mark)
    return concept_prediction_sheet(study, predict_concepts(fit, study, new_respondents))


def as_json(fit: Fit, sheet: Sheet) -> ConceptPredictions:
    concepts = [ConceptPrediction.model_validate(dict(zip(sheet.header, row, strict=True))) for row in sheet.rows]
    return ConceptPredictions(converged=fit.summary.converged, concepts=concepts)
