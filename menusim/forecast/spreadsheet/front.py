"""The sheet that a client sees: prices and switches to type in, the totals, and a chart."""

from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from menusim.forecast.spreadsheet.distilling import Distilled
from menusim.forecast.spreadsheet.workings import Cell, Formula, working, write_cell
from menusim.models.scenario import Scenario
from menusim.tables.sheets import COUNT, MONEY

FRONT = "Simulator"
# Each column's heading, width and number format.
COLUMNS = {
    "name": ("Item", 30, "General"),
    "price": ("Price", 12, MONEY),
    "switch": ("On sale\n(1 or 0)", 13, "0"),
    "cost": ("Unit cost", 11, MONEY),
    "units": ("Units", 11, COUNT),
    "change": ("Change in units", 11, "+#,##0.0;-#,##0.0;0"),
    "revenue": ("Revenue", 12, COUNT),
    "profit": ("Profit", 12, COUNT),
    "note": ("Note", 22, "General"),
    "start_price": ("Starting price", 10, MONEY),
    "start_units": ("Starting units", 10, COUNT),
    "start_revenue": ("Starting revenue", 10, COUNT),
    "lowest": ("Lowest tested", 10, MONEY),
    "highest": ("Highest tested", 10, MONEY),
    "ours": ("Ours", 7, "0"),
}
INPUTS = ("price", "switch", "cost")
CUSTOMERS_ROW, TOTALS_ROW, FIRST_ROW = 7, 9, 15
CUSTOMERS = f"$B${CUSTOMERS_ROW}"
UNKNOWN, OUTSIDE = "–", "Outside tested prices"
INK, MUTED, ACCENT, WARNING, INPUT_FILL, HEADING_FILL = "#1F2933", "#5F6B7A", "#2F6FDE", "#B42318", "#FFF8DC", "#EEF1F5"
CHART_MARGIN, PIXELS_FOR_EACH_OFFER = 120, 14


def address(column: str, offer: int) -> str:
    return f"${xl_col_to_name(list(COLUMNS).index(column))}${FIRST_ROW + offer}"


class Front:
    """Costs that the `scenario` lacks are left for the reader to type."""

    def __init__(self, workbook: Any, scenario: Scenario, distilled: Distilled, customers: float) -> None:
        self.workbook, self.scenario, self.distilled, self.customers = workbook, scenario, distilled, customers
        self.sheet, self.count = workbook.add_worksheet(FRONT), len(scenario.names)
        self.units = np.zeros(self.count)
        self.units[distilled.offers] = customers * distilled.stand_in.units(scenario.prices[None, distilled.offers])[0]
        self.revenue = self.units * np.nan_to_num(scenario.prices)
        self.revenue[distilled.offers] *= distilled.paid
        self.profit = self.revenue - self.units * scenario.costs

    def _style(self, number_format: str = "General", **more: Any) -> Any:
        return self.workbook.add_format({"num_format": number_format, "font_color": INK, "valign": "vcenter"} | more)

    def _input_style(self, number_format: str) -> Any:
        return self._style(number_format, bg_color=INPUT_FILL, border=1, border_color="#D9DEE5", locked=False)

    def _heading_style(self, is_text: bool) -> Any:
        align = {"align": "left", "indent": 1} if is_text else {"align": "right"}
        return self._style(bold=True, bg_color=HEADING_FILL, bottom=1, text_wrap=True, **align)

    def _span(self, column: str) -> str:
        return f"{address(column, 0)}:{address(column, self.count - 1)}"

    def write(self, title: str, lines: list[str], warning: str, noun: str) -> None:
        sheet = self.sheet
        write_cell(sheet, 1, 0, title, self._style(bold=True, font_size=16))
        sheet.set_row(0, 28)
        for row, line in enumerate(lines, 2):
            write_cell(sheet, row, 0, line, self._style(font_color=MUTED))
        write_cell(sheet, 2 + len(lines), 0, warning or None, self._style(font_color=WARNING))
        write_cell(sheet, CUSTOMERS_ROW, 0, "Customers", self._style(bold=True, indent=1))
        write_cell(sheet, CUSTOMERS_ROW, 1, self.customers, self._input_style(COUNT))
        self._write_totals()
        self._write_offers(noun)
        self._guide_typing()
        self._draw_chart()
        for name, column in (("prices", "price"), ("on_sale", "switch"), ("costs", "cost"), ("units", "units")):
            self.workbook.define_name(name, f"={FRONT}!{self._span(column)}")
        self.workbook.define_name("customers", f"={FRONT}!{CUSTOMERS}")
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def _write_totals(self) -> None:
        ours, span = self.scenario.ours & self.scenario.available, self._span
        start = f"{span('ours')},{span('start_units')}"
        revenue, starting_revenue = (
            f"SUMPRODUCT({span('ours')},{span(each)})" for each in ("revenue", "start_revenue")
        )
        has_costs = f"SUMPRODUCT({span('ours')}*ISNUMBER({span('start_price')})*(1-ISNUMBER({span('cost')})))=0"
        totals = {
            "Units": (f"SUMPRODUCT({span('ours')},{span('units')})", f"SUMPRODUCT({start})", self.units),
            "Revenue": (revenue, starting_revenue, self.revenue),
            "Profit": (
                f'IF({has_costs},SUMPRODUCT({span("ours")},{span("profit")}),"{UNKNOWN}")',
                f'IF({has_costs},{starting_revenue}-SUMPRODUCT({start},{span("cost")}),"{UNKNOWN}")',
                self.profit,
            ),
        }
        for column, heading in enumerate(("Our totals", "Now", "At the start", "Change", "Change %")):
            write_cell(self.sheet, TOTALS_ROW, column, heading, self._heading_style(not column))
        formats = "General", COUNT, COUNT, "+#,##0;-#,##0;0", "+0.0%;-0.0%;0.0%"
        for row, (label, (now, before, values)) in enumerate(totals.items(), TOTALS_ROW + 1):
            total = values[ours].sum()
            shown, change = (UNKNOWN, UNKNOWN) if np.isnan(total) else (total, 0.0)
            cells: list[Cell] = [
                label,
                Formula(now, shown),
                Formula(before, shown),
                Formula(f'IF(ISNUMBER(B{row}),ROUND(B{row}-C{row},6),"{UNKNOWN}")', change),
                Formula(f'IF(N(C{row})=0,"{UNKNOWN}",D{row}/ABS(C{row}))', change if total else UNKNOWN),
            ]
            for column, (cell, code) in enumerate(zip(cells, formats, strict=True)):
                look = {"align": "right"} if column else {"indent": 1}
                write_cell(self.sheet, row, column, cell, self._style(code, bold=column < 2, **look))
            self.workbook.define_name(f"total_{label.lower()}", f"={FRONT}!$B${row}")

    def _write_offers(self, noun: str) -> None:
        styles = {}
        for column, (name, (heading, width, code)) in enumerate(COLUMNS.items()):
            is_text = name in ("name", "note")
            self.sheet.set_column(column, column, width)
            write_cell(self.sheet, FIRST_ROW - 1, column, heading if column else noun, self._heading_style(is_text))
            look = {"indent": 1} if is_text else {"align": "right"}
            colour = WARNING if name == "note" else MUTED if column > list(COLUMNS).index("note") else INK
            styles[name] = self._input_style(code) if name in INPUTS else self._style(code, font_color=colour, **look)
        self.sheet.set_row(FIRST_ROW - 2, 32)
        known = {offer: at for at, offer in enumerate(self.distilled.offers.tolist())}
        for offer, name in enumerate(self.scenario.names):
            cells: dict[str, Cell] = {"name": name, "ours": int(self.scenario.ours[offer])}
            cells |= (
                self._on_sale(offer, known[offer]) if offer in known else {"units": 0, "note": "Not in this workbook"}
            )
            for column, key in enumerate(COLUMNS):
                if key in cells:
                    write_cell(self.sheet, FIRST_ROW + offer, column, cells[key], styles[key])

    def _on_sale(self, offer: int, known: int) -> dict[str, Cell]:
        at, price = {name: address(name, offer) for name in COLUMNS}, self.scenario.prices[offer]
        (low, high), units, profit = self.distilled.tested[known], self.units[offer], self.profit[offer]
        paid = "" if self.distilled.paid[known] == 1 else f"*{self.distilled.paid[known]}"
        is_outside = f"OR({at['price']}<{at['lowest']}-0.000001,{at['price']}>{at['highest']}+0.000001)"
        note = (
            f'IF({working("switched_on", known)}=0,IF(ISTEXT({at["price"]}),"The price is no number","Off"),'
            f'IF({working("allowed", known)}=0,"Off with what it needs",IF({is_outside},"{OUTSIDE}"," ")))'
        )
        return {
            "price": price,
            "switch": 1,
            "cost": self.scenario.costs[offer],
            "units": Formula(f"{CUSTOMERS}*{working('units', known)}", units),
            "change": Formula(f"ROUND({at['units']}-{at['start_units']},6)", 0),
            "revenue": Formula(f"{at['units']}*{working('price', known)}{paid}", self.revenue[offer]),
            "profit": Formula(
                f'IF(ISNUMBER({at["cost"]}),{at["revenue"]}-{at["units"]}*{at["cost"]},"{UNKNOWN}")',
                UNKNOWN if np.isnan(profit) else profit,
            ),
            "note": Formula(note, " " if low - 1e-6 <= price <= high + 1e-6 else OUTSIDE),
            "start_price": price,
            "start_units": Formula(f"{CUSTOMERS}*{float(units / self.customers):.15G}", units),
            "start_revenue": Formula(f"{at['start_units']}*{at['start_price']}{paid}", self.revenue[offer]),
            "lowest": low,
            "highest": high,
        }

    def _guide_typing(self) -> None:
        amount = {"validate": "decimal", "criteria": ">=", "value": 0, "error_message": "Enter a number, 0 or more."}
        for cells in (self._span("price"), self._span("cost"), CUSTOMERS):
            self.sheet.data_validation(cells.replace("$", ""), amount)
        self.sheet.data_validation(self._span("switch").replace("$", ""), {"validate": "list", "source": [1, 0]})
        note = address("note", 0).rsplit("$", 1)[0] + str(FIRST_ROW)
        marked = self.workbook.add_format({"font_color": WARNING, "bg_color": "#FDE3E0", "bold": True})
        rule = {"type": "formula", "criteria": f'={note}="{OUTSIDE}"', "format": marked}
        self.sheet.conditional_format(self._span("price").replace("$", ""), rule)

    def _draw_chart(self) -> None:
        chart = self.workbook.add_chart({"type": "column"})
        for name, column, colour in (("At the start", "start_units", "#B8C2CF"), ("Now", "units", ACCENT)):
            ranges = {"categories": f"={FRONT}!{self._span('name')}", "values": f"={FRONT}!{self._span(column)}"}
            stored = {"categories_data": list(self.scenario.names), "values_data": self.units.tolist()}
            chart.add_series(ranges | stored | {"name": name, "fill": {"color": colour}, "gap": 60})
        text, line = {"size": 8, "color": MUTED}, {"color": "#E3E7ED"}
        chart.set_title({"none": True})
        chart.set_legend({"position": "top", "font": text})
        chart.set_x_axis({"num_font": text, "line": line})
        grid = {"visible": True, "line": line}
        axis = {"name": "Units", "name_font": text, "num_font": text, "line": {"none": True}, "min": 0}
        chart.set_y_axis(axis | {"major_gridlines": grid})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_size({"width": max(660, CHART_MARGIN + PIXELS_FOR_EACH_OFFER * self.count), "height": 290})
        self.sheet.set_row(FIRST_ROW - 3, 130)
        self.sheet.insert_chart(
            CUSTOMERS_ROW - 1, 5, chart, {"x_offset": 16, "description": "Units, now and at the start"}
        )
