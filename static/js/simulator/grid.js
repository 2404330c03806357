// A table with a row for each item and fields for numbers, which takes a pasted column.
import { ApiError } from "../api.js";
import { el } from "../dom.js";
import { showErrors } from "../forms.js";
import { format, items } from "./context.js";
import { figureTable } from "./figures.js";
import { isRange, pastedCells } from "./paste.js";

export const refusal = (problems) => new ApiError(422, { message: problems[0].message, problems });

/**
 * Each column has a `heading`, the API's `field(item)` for errors, and `value(item)` and `hint(item)` as text.
 * `read` gives a column's numbers by item, without the empty ones, or throws an ApiError.
 */
export function itemGrid(label, columns, extra) {
  const inputs = columns.map(
    ({ heading, field, value, hint }) =>
      new Map(
        items.map((item) => [
          item,
          el("input", {
            class: "price",
            name: field(item),
            value: value(item),
            placeholder: hint?.(item),
            inputmode: "decimal",
            autocomplete: "off",
            "aria-label": `${heading} of ${item.name}`,
          }),
        ]),
      ),
  );
  const rows = items.map((item) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, item.name),
      inputs.map((column) => el("td", { class: "num" }, column.get(item))),
      extra && el("td", { class: "num" }, extra.cell(item)),
    ),
  );
  const element = figureTable(
    label,
    ["Item", ...columns.map(({ heading }) => heading), ...(extra ? [extra.heading] : [])],
    rows,
  );
  element.classList.add("tall", "item-grid");
  element.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text"),
      column = inputs.find((each) => [...each.values()].includes(event.target));
    if (!column || !isRange(text)) return;
    event.preventDefault();
    const { cells, faults } = pastedCells(text, items.slice([...column.values()].indexOf(event.target)), items);
    for (const [item, cell] of cells) column.get(item).value = cell;
    if (faults.length) showErrors(element.closest("form"), refusal(faults.map((message) => ({ message }))));
  });

  function read(index, fault, parse = format.parse) {
    const filled = [...inputs[index]]
      .filter(([, input]) => input.value.trim())
      .map(([item, input]) => ({ item, input, amount: parse(input.value) }));
    const problems = filled
      .map(({ input, amount }) => ({ field: input.name, message: fault(amount) }))
      .filter(({ message }) => message);
    if (problems.length) throw refusal(problems);
    return Object.fromEntries(filled.map(({ item, amount }) => [item.name, amount]));
  }
  return { element, read };
}
