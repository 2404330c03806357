from fastapi import APIRouter, Depends, Request, Response

from app.accounts.access import Analyst, VisibleStudy, get_study, require_analyst
from app.comparisons.api import PRESETS, ComparisonInPath
from app.comparisons.store import comparisons_of
from app.fits.form import form_fields
from app.studies.store import load_answers, selection_of
from app.web.dependencies import Db
from app.web.pagination import Paging
from app.web.rendering import render
from menusim.evaluation.configurations import QUICK_NOTE, has_holdouts

router = APIRouter(dependencies=[Depends(require_analyst)])


@router.get("/studies/{study_id}/comparisons")
def comparisons_page(request: Request, session: Db, study: VisibleStudy, paging: Paging) -> Response:
    answers, selection = load_answers(session, study.id), selection_of(study)
    presets = {
        preset: [
            {"name": each.name, "spec": each.spec.model_dump(mode="json", exclude={"selection"}, exclude_defaults=True)}
            for each in configurations(answers, selection)
        ]
        for preset, configurations in PRESETS.items()
        if preset == "usual" or study.kind == "menu"
    }
    return render(
        request,
        "comparisons/list.html",
        study=study,
        comparisons=paging.of(session, comparisons_of(study), lambda row: row),
        presets=presets,
        has_holdouts=has_holdouts(answers, selection),
        fields=form_fields(study.kind),
    )


@router.get("/comparisons/{comparison_id}")
def comparison_page(request: Request, session: Db, user: Analyst, comparison: ComparisonInPath) -> Response:
    study = get_study(session, user, comparison.study_id)
    return render(request, "comparisons/comparison.html", study=study, comparison=comparison, quick_note=QUICK_NOTE)
