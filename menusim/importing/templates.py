"""A template for each layout: a small simulated study, as files to copy from."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from menusim.importing.files import Role
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import open_files
from menusim.importing.writing import menu_sheet, responses_sheet
from menusim.study.demo import demo_study
from menusim.study.study import MenuStudy
from menusim.tables.sheets import Sheet, csv_bytes
from menusim.tables.sources import File, Source

RESPONDENTS = 40
PHONES = {"brand": ("Aster", "Birch", "Cedar"), "storage": ("128 GB", "256 GB"), "price": ("$299", "$399", "$499")}
VERSIONS, TASKS, CONCEPTS = 4, 6, 3

Sheets = dict[Role, Sheet]


def _cafe() -> MenuStudy:
    return demo_study(RESPONDENTS)


def _own(long: bool) -> Sheets:
    study = _cafe()
    return {"responses": responses_sheet(study, long), "menu": menu_sheet(study.menu)}


def _level_codes() -> Sheets:
    study = _cafe()
    people, tasks, items = study.respondents, study.tasks, study.menu.items
    header = ["id", "task", *(f"{kind}{number + 1}" for kind in ("price", "choice") for number in range(len(items)))]
    rows = [
        [
            people.ids[person],
            task,
            *(item.price_levels.index(price) + 1 for item, price in zip(items, prices, strict=True)),
            *(2 - chosen),
        ]
        for person, task, prices, chosen in zip(tasks.respondent, tasks.ids, tasks.prices, tasks.chosen, strict=True)
    ]
    described = Sheet("", ["id", *people.variables], list(zip(people.ids, *people.variables.values(), strict=True)))
    return {"responses": Sheet("", header, rows), "menu": menu_sheet(study.menu), "demographics": described}


def _interviews(multi_select: bool) -> Sheets:
    study = _cafe()
    tasks, names = study.tasks, study.menu.names
    numbers = [str(turn + 1) for turn in range(int(tasks.turn.max()) + 1)]
    orders = tasks.chosen.reshape(RESPONDENTS, len(numbers), -1)
    if multi_select:
        header = [f"order{task}" for task in numbers]
        cells: list[list[Any]] = [[",".join(np.compress(order, names)) for order in each] for each in orders]
    else:
        header = [f"chosen{task}_{name}" for task in numbers for name in names]
        cells = orders.reshape(RESPONDENTS, -1).tolist()
    rows = [
        [name, version, 1, *each]
        for version, (name, each) in enumerate(zip(study.respondents.ids, cells, strict=True), 1)
    ]
    design = [
        [person + 1, task, *prices]
        for person, task, prices in zip(tasks.respondent, tasks.ids, tasks.prices, strict=True)
    ]
    return {
        "responses": Sheet("", ["respondent", "version", "finished", *header], rows),
        "design": Sheet("", ["version", "task", *(f"price_{name}" for name in names)], design),
        "menu": menu_sheet(study.menu),
    }


def _pick_one(two_files: bool) -> Sheets:
    random = np.random.default_rng(0)
    profiles = np.array(list(product(*(range(len(levels)) for levels in PHONES.values()))))
    shown = np.array(
        [[random.choice(profiles, CONCEPTS, replace=False) for _ in range(TASKS)] for _ in range(VERSIONS)]
    )
    versions = np.arange(RESPONDENTS) % VERSIONS
    appeal = shown[versions] @ [0.3, 0.8, -0.9]
    choices = (appeal + random.gumbel(size=appeal.shape)).argmax(axis=2)
    if two_files:
        design = [[*np.add(place, 1), *(shown[place] + 1)] for place in np.ndindex(shown.shape[:3])]
        answers = [[person + 1, version + 1, *(choices[person] + 1)] for person, version in enumerate(versions)]
        labels = [[each[row] if row < len(each) else None for each in PHONES.values()] for row in range(CONCEPTS)]
        return {
            "responses": Sheet("", ["respondent", "version", *(f"choice{task + 1}" for task in range(TASKS))], answers),
            "design": Sheet("", ["version", "task", "concept", *PHONES], design),
            "labels": Sheet("", list(PHONES), labels),
        }
    rows = [
        [
            *(person + 1, task + 1, concept + 1, choices[person, task] == concept),
            *(
                levels[code]
                for levels, code in zip(PHONES.values(), shown[versions[person], task, concept], strict=True)
            ),
        ]
        for person, task, concept in np.ndindex(appeal.shape)
    ]
    return {"responses": Sheet("", ["respondent", "task", "concept", "chosen", *PHONES], rows)}


@dataclass(frozen=True)
class Template:
    description: str
    sheets: Callable[[], Sheets]


LAYOUTS = {
    "menu-tasks": Template("Menu: a row for each task", lambda: _own(long=False)),
    "menu-items": Template("Menu: a row for each item shown", lambda: _own(long=True)),
    "menu-codes": Template("Menu: level codes, 1/2 choices and demographics", _level_codes),
    "menu-ticks": Template("Menu: a row for each respondent, with a design file", lambda: _interviews(False)),
    "menu-multi-select": Template("Menu: multi-select cells, with a design file", lambda: _interviews(True)),
    "pick-one-concepts": Template("Pick-one: a row for each concept", lambda: _pick_one(two_files=False)),
    "pick-one-design": Template("Pick-one: a row for each respondent, with design and labels", lambda: _pick_one(True)),
}


def template_files(layout: str) -> dict[str, bytes]:
    """By name: a CSV file for each role, and the mapping that reads them."""
    files = {role: File(f"{role}.csv", csv_bytes(sheet)) for role, sheet in LAYOUTS[layout].sheets().items()}
    others: dict[Role, Source | None] = {
        role: file for role, file in files.items() if role not in ("responses", "menu")
    }
    opened = open_files(files["responses"], files.get("menu"), others)
    mapping = propose_mapping(opened.tables, opened.given, opened.menu).mapping
    return {file.name: file.data for file in files.values()} | {
        "mapping.json": mapping.model_dump_json(indent=2).encode()
    }


def template_archive(layout: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in template_files(layout).items():
            archive.writestr(name, content)
    return data.getvalue()
