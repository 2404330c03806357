"""The working spreadsheet's stated errors, size and cost, on simulated menus.

python -m benchmarks.spreadsheet
"""

import io
import time

import openpyxl

import menusim
from benchmarks.simulated import Diner
from menusim.forecast.spreadsheet.workbook import working_spreadsheet

if __name__ == "__main__":
    for diner in (Diner(items=18, sections=4, seed=201), Diner(seed=202), Diner(seed=203)):
        fit = menusim.fit(diner.study(), burn_in=100, iterations=100)
        start = time.process_time()
        data = working_spreadsheet(fit)
        print(f"{diner.items} items: {len(data) / 1e6:.2f} MB, {time.process_time() - start:.0f} processor seconds")
        for label, text in openpyxl.load_workbook(io.BytesIO(data))["About"].values:
            if str(label).startswith("Error"):
                print(f"  {label}: {text}")
