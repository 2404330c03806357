// Sorting a table by a click or a key press on a column's heading.
import { el, findAll } from "./dom.js";

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

/** A cell sorts by its `data-value`, or else by its text. */
function sortKey(cell) {
  const text = cell?.dataset.value ?? cell?.textContent.trim() ?? "";
  const number = Number(text.replace("−", "-").replace(/[,%]/g, ""));
  return text === "" || Number.isNaN(number) ? text : number;
}

function compare(a, b, sign) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
}

/** Sorts the rows of each `tbody` under its `tr.group`, if it has one. Headings with `data-unsorted` are left alone. */
export function sortable(table) {
  const headings = findAll("thead tr:last-child th:not([data-unsorted])", table);
  for (const heading of headings) {
    const sort = () => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : heading.classList.contains("num");
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      for (const body of table.tBodies) {
        const keyed = findAll("tr:not(.group)", body).map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
        keyed.sort(([a], [b]) => compare(a, b, descending ? -1 : 1));
        body.append(...keyed.map(([, row]) => row));
      }
    };
    heading.replaceChildren(
      el("button", { type: "button", class: "sort", "data-repeats": true, onclick: sort }, ...heading.childNodes),
    );
  }
}
