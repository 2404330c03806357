"""A design's arrays as bytes. Its spec supplies the rest."""

import io
from typing import Any

import numpy as np

from menusim.design.designs import Design, MenuDesign, ProfileDesign, Questionnaire
from menusim.design.menus.plan import make_menu_plan
from menusim.design.plan import build_coding
from menusim.design.spec import DesignSpec, MenuSpec


def pack_design(design: Design) -> bytes:
    arrays: dict[str, Any] = {"versions": design.questionnaire.versions, "holdout": design.questionnaire.holdout}
    if isinstance(design, MenuDesign):
        arrays |= {"prices": design.prices} | ({} if design.features is None else {"features": design.features})
    else:
        arrays |= {"levels": design.levels.astype(np.int8), "shown": design.shown, "cut_short": design.cut_short}
    np.savez_compressed(data := io.BytesIO(), **arrays)
    return data.getvalue()


def unpack_design(data: bytes, spec: DesignSpec) -> Design:
    with np.load(io.BytesIO(data)) as arrays:
        questionnaire = Questionnaire(arrays["versions"], arrays["holdout"])
        if isinstance(spec, MenuSpec):
            return MenuDesign(spec, make_menu_plan(spec).menu, questionnaire, arrays["prices"], arrays.get("features"))
        levels = arrays["levels"].astype(np.intp)
        return ProfileDesign(
            spec, build_coding(spec), questionnaire, levels, arrays["shown"], bool(arrays["cut_short"])
        )
