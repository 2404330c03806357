"""Trying a pick-one design before it is fielded."""

from fastapi import APIRouter

from app.designs.rows import DesignRow
from app.designs.store import load_design
from menusim.design.designs import ProfileDesign
from menusim.importing.from_design import pick_one

router = APIRouter(tags=["pick-one studies"])


def profile_design(row: DesignRow) -> ProfileDesign:
    return pick_one(load_design(row))
