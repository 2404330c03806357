"""The `predict` command."""

import sys
from typing import Annotated

import typer

from app.cli import text
from app.cli.options import Decimal, FitFile, Responses, files_of
from app.cli.progress import Threads, progress_bar
from menusim.core.wording import counted


def predict(
    context: typer.Context,
    fit: FitFile,
    responses: Responses,
    new_respondents: Annotated[
        bool, typer.Option("--new-respondents", help="These are other people, even where an id is in the fit.")
    ] = False,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Print each item's or concept's probability in each task of a file. The choices need not be there."""
    from menusim.evaluation import prediction
    from menusim.evaluation.task_file import tasks_in
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import write_csv

    result = load_fit(fit)
    study = tasks_in(result, files_of(context, responses, result.menu_if_any, decimal_mark))
    people = study.respondents
    text.notes(result.warnings)
    if result.predictor.people > 1:
        known = 0 if new_respondents else (prediction.match_respondents(result, people) != prediction.STRANGER).sum()
        who = f"{counted(known, 'respondent')} from their own fitted answers"
        text.notes([f"Predicting {who}, and {len(people) - known:,} from the population."])
    with progress_bar(threads) as run:
        sheet = prediction.prediction_sheet(study, prediction.prediction_columns(result, study, new_respondents, run))
    write_csv(sheet, sys.stdout)
