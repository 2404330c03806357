"""The stand-in as formulas, on two sheets. Each formula is stored with the result that `StandIn` gives for it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from menusim.core.arrays import Floats, Ints
from menusim.forecast.spreadsheet.stand_in import (
    LARGEST_CORRECTION,
    LARGEST_LOG_ODDS,
    LEAST_RIVALS,
    SMALLEST_SHARE,
    TERMS,
    StandIn,
)

WORKINGS, EFFECTS = "Workings", "Effects"
_STEPS = ("offer", "section", "price", "weight", "own")
_SUMS = ("own", "near", "far", "near_pairs", "far_pairs", "rivalry", "both_off")
_TERM_NAMES = tuple(" × ".join(("factor", *term)) for term in TERMS)
_COLUMNS = (
    "offer",
    "price",
    "switched_on",
    "allowed",
    "knot",
    "part",
    *_SUMS,
    "rough_units",
    "units",
    "start",
    *_TERM_NAMES,
)


class Formula(NamedTuple):
    text: str
    result: float | str


Cell = Formula | str | float | None


def write_cell(sheet: Any, row: int, column: int, cell: Cell, style: Any = None) -> None:
    """Text stays text, whatever it starts with. Rows count from 1, as in formulas."""
    if isinstance(cell, Formula):
        result = cell.result if isinstance(cell.result, str) else float(cell.result)
        sheet.write_formula(row - 1, column, f"={cell.text}", style, result)
    elif isinstance(cell, str):
        sheet.write_string(row - 1, column, cell, style)
    elif cell is None or np.isnan(cell):
        sheet.write_blank(row - 1, column, None, style)
    else:
        sheet.write_number(row - 1, column, float(cell), style)


def working(name: str, offer: int) -> str:
    """The address of one of an offer's workings, for use on any sheet."""
    return f"{WORKINGS}!{_local(name, offer)}"


def _local(name: str, offer: int) -> str:
    return f"${xl_col_to_name(_COLUMNS.index(name))}${offer + 2}"


def _effects(column: int, skipped: int, rows: int) -> str:
    letter = xl_col_to_name(column)
    return f"{EFFECTS}!${letter}${skipped + 2}:${letter}${skipped + rows + 1}"


class Workings:
    """`inputs` has the addresses of each offer's price and of its switch."""

    def __init__(
        self, stand_in: StandIn, names: Sequence[str], prices: Floats, inputs: Sequence[tuple[str, str]]
    ) -> None:
        self.stand_in, self.names, self.prices, self.inputs = stand_in, names, prices, inputs
        self.knots, at_start = stand_in.knots.shape[1], prices[None]
        below, part = stand_in.places(at_start)
        ones = np.ones_like(at_start)
        results = {"price": at_start, "switched_on": ones, "allowed": ones, "knot": below + 1, "part": part}
        self.results = (
            results
            | stand_in.sums(at_start)
            | {"rough_units": stand_in.rough_units(at_start), "units": stand_in.units(at_start)}
        )
        self.weights = stand_in.weights(at_start)[0]

    def write(self, workbook: Any, heading: Any) -> None:
        offers, steps = range(len(self.names)), range(self.knots + 1)
        alone = (self._of_step(offer, step) for offer in offers for step in steps)
        together = map(self._of_couple, self.stand_in.couples, self.stand_in.both_off)
        tables: dict[str, tuple[Sequence[Cell], Iterable[Sequence[Cell]]]] = {
            WORKINGS: ([name.replace("_", " ") for name in _COLUMNS], map(self._of_offer, offers)),
            EFFECTS: ([*_STEPS, *self.names], chain(alone, together)),
        }
        for name, (header, rows) in tables.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate([header, *rows], 1):
                for column, cell in enumerate(row):
                    write_cell(sheet, number, column, cell, heading if number == 1 else None)
            sheet.set_column(0, 0, 28)
            sheet.set_column(1, len(header), 12)
            sheet.freeze_panes(1, 1)
            sheet.protect()

    def _steps(self, column: int, offer: int | None = None) -> str:
        """A column of the effects: the steps of all offers, or the knots of one."""
        steps = self.knots + 1
        if offer is None:
            return _effects(column, 0, len(self.names) * steps)
        return _effects(column, offer * steps, self.knots)

    def _couples(self, column: int) -> str:
        return _effects(column, len(self.names) * (self.knots + 1), len(self.stand_in.couples))

    def _of_step(self, offer: int, step: int) -> list[Cell]:
        stand_in = self.stand_in
        is_on, allowed, knot, part = (working(name, offer) for name in ("switched_on", "allowed", "knot", "part"))
        part = f"MEDIAN({-(self.knots // 2)},{part},{1 + self.knots // 2})"
        is_off = step == self.knots
        weight = f"(1-{is_on})" if is_off else f"{is_on}*IF({knot}={step + 1},1-{part},IF({knot}={step},{part},0))"
        return [
            self.names[offer],
            int(stand_in.sections[offer]),
            "off" if is_off else stand_in.knots[offer, step],
            Formula(f"{allowed}*{weight}", self.weights[offer, step]),
            stand_in.own[offer, step],
            *stand_in.cross[offer, step].tolist(),
        ]

    def _of_couple(self, couple: Ints, effects: Floats) -> list[Cell]:
        weight = "*".join(f"{working('allowed', each)}*(1-{working('switched_on', each)})" for each in couple)
        names, section = " and ".join(self.names[each] for each in couple), int(self.stand_in.sections[couple[0]])
        return [names, section, "both off", Formula(weight, 0), None, *effects.tolist()]

    def _of_offer(self, offer: int) -> list[Cell]:
        formulas = self._formulas(offer, {name: _local(name, offer) for name in _COLUMNS})
        computed = (Formula(formulas[name], self.results[name][0, offer]) for name in _COLUMNS if name in formulas)
        return [self.names[offer], *computed, self.stand_in.start[offer], *self.stand_in.coefficients[offer].tolist()]

    def _formulas(self, offer: int, at: Mapping[str, str]) -> dict[str, str]:
        stand_in, (price, switch) = self.stand_in, self.inputs[offer]
        knots, own = (self._steps(_STEPS.index(name), offer) for name in ("price", "own"))
        weights, sections = (self._steps(_STEPS.index(name)) for name in ("weight", "section"))
        effects, section = self._steps(len(_STEPS) + offer), stand_in.sections[offer]
        near, far = f"{weights}*({sections}={section})", f"{weights}*({sections}<>{section})"
        needs = [f"{_local('switched_on', each)}*{_local('allowed', each)}" for each in stand_in.required[offer]]
        low, high = f"INDEX({knots},{at['knot']})", f"INDEX({knots},{at['knot']}+1)"
        terms = ("*".join(at[each] for each in (name, *term)) for name, term in zip(_TERM_NAMES, TERMS, strict=True))
        correction = f"MEDIAN({-LARGEST_CORRECTION},{'+'.join(terms)},{LARGEST_CORRECTION})"
        added = "+".join(at[name] for name in ("start", "own", "near", "far", "both_off"))
        odds = f"MAX({added}+{correction},{-LARGEST_LOG_ODDS})"
        couples = f"SUMPRODUCT({self._couples(_STEPS.index('weight'))},{self._couples(len(_STEPS) + offer)})"
        everyone = f"{_local('rough_units', 0)}:{_local('rough_units', len(self.names) - 1)}"
        return {
            "price": f"IF(ISNUMBER({price}),MAX({price},0),0)",
            "switched_on": f"IF(AND(ISNUMBER({price}),{switch}=1),1,0)",
            "allowed": f"MIN(1,{'+'.join(needs)})" if needs else "1",
            "knot": f"MEDIAN(1,SUMPRODUCT(1*({knots}<={at['price']})),{self.knots - 1})",
            "part": f"({at['price']}-{low})/({high}-{low})",
            "own": f"INDEX({own},{at['knot']})*(1-{at['part']})+INDEX({own},{at['knot']}+1)*{at['part']}",
            "near": f"SUMPRODUCT({near}*{effects})",
            "far": f"SUMPRODUCT({far}*{effects})",
            "near_pairs": f"{at['near']}^2-SUMPRODUCT({near}*{effects}^2)",
            "far_pairs": f"{at['far']}^2-SUMPRODUCT({far}*{effects}^2)",
            "rivalry": f"-LN(MAX(1+SUMPRODUCT({near}*(EXP(-{effects})-1)),{LEAST_RIVALS}))-{at['near']}",
            "both_off": couples if len(stand_in.couples) else "0",
            "units": at["rough_units"] + f"/MAX(SUM({everyone}),{SMALLEST_SHARE:G})" * stand_in.all_buy_one,
            "rough_units": f"{at['switched_on']}*{at['allowed']}*{stand_in.most[offer]:g}/(1+EXP(-{odds}))",
        }
