"""Writes a study as the files that a user would have."""

from pathlib import Path

from menusim.importing.writing import responses_sheet, study_sheets
from menusim.tables.sheets import save_sheets


def write_study(study, folder, long=False):
    """Writes responses.csv and menu.csv, and returns their paths in that order. Any discounts go to discounts.csv."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, sheet in (study_sheets(study) | {"responses.csv": responses_sheet(study, long)}).items():
        save_sheets(Path(folder, name), [sheet])
    return Path(folder, "responses.csv"), Path(folder, "menu.csv")
