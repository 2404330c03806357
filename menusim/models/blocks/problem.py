"""A menu's model as a problem for the estimators."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from menusim.arrays import Bools, Floats, Ints
from menusim.estimation.logits import link_questions
from menusim.estimation.problem import Problem, Reporting, pose_logits
from menusim.estimation.readout import Readout
from menusim.fits.fit import Estimate
from menusim.models.blocks.compiling import Compiled, choices_to_fit, compile_model
from menusim.models.blocks.layout import ONES
from menusim.models.blocks.limits import draws_to_store
from menusim.models.spec import Spec
from menusim.reading.names import quoted
from menusim.running import Run
from menusim.studies.study import Study
from menusim.wording import listed


def pose(study: Study, spec: Spec, run: Run) -> Problem:
    run.progress(0.0, "Preparing the model")
    compiled = compile_model(study, spec)
    choices, parameters = choices_to_fit(compiled, study, spec), compiled.layout.parameters
    # Reports go block by block, in the units of the study's prices.
    blocks = link_questions([each.question for each in choices.answers], len(parameters))
    order = np.concatenate([own for own, _ in blocks])
    units = csr_array(([parameters[index].unit for index in order], (np.arange(len(order)), order)))
    readout = Readout([parameters[index].name for index in order], units)
    reporting = Reporting(readout, partial(draws_to_store, compiled.layout), partial(_finish, compiled, order))
    return pose_logits(choices, study.respondents, reporting, spec, run)


def _finish(compiled: Compiled, order: Ints, estimate: Estimate, means: Floats, undecided: Bools) -> Estimate:
    layout, notes = compiled.layout, [*estimate.summary.notes, *compiled.notes]

    def names(chosen: Bools) -> str:
        return listed([quoted(layout.parameters[index].name) for index in order[chosen]])

    if undecided.any():
        notes.append(
            f"The answers put no limit on {names(undecided)}: a choice was never or always made, or a price separates "
            "the choices perfectly. A wide prior keeps these finite, so do not rely on their size."
        )
    own = [parameter for terms in layout.item_terms for parameter, column in terms if column != ONES]
    if (rising := np.isin(order, own) & (means > 0) & ~undecided).any():
        notes.append(
            f"A higher price raises demand in {names(rising)}. That is usually noise: "
            "set 'own_price_sign' to negative to rule it out."
        )
    summary = replace(estimate.summary, notes=tuple(notes), data_used=compiled.data_used)
    return replace(estimate, summary=summary, structure=layout.model_dump(mode="json"))
