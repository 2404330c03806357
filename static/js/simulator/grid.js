// A table in a dialog, with a row for each offer and fields for numbers, which takes a pasted column.
import { refusal } from "../api.js";
import { el, findAll } from "../dom.js";
import { showErrors } from "../forms.js";
import { toast } from "../notices.js";
import { format } from "./context.js";
import { figureTable } from "./figures.js";
import { isRange, pastedCells } from "./paste.js";

const fieldOf = ({ heading, field, value, hint }, offer) =>
  el("input", {
    class: "price",
    name: field(offer),
    value: value(offer),
    placeholder: hint?.(offer),
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": `${heading} of ${offer.name}`,
    "data-unread": true,
  });

/**
 * Fills `place`. Each column has a `heading`, the API's `field(offer)` for errors, and `value(offer)` and
 * `hint(offer)` as text. `extra` is a last column, with a `heading` and a `cell(offer)`.
 */
export function offerGrid(place, label, offers, columns, extra) {
  const inputs = columns.map((column) => new Map(offers.map((offer) => [offer, fieldOf(column, offer)])));
  const rows = offers.map((offer) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, offer.name),
      inputs.map((column) => el("td", { class: "num" }, column.get(offer))),
      extra && el("td", { class: "num" }, extra.cell(offer)),
    ),
  );
  const headings = [...columns, ...(extra ? [extra] : [])].map(({ heading }) => heading);
  const table = figureTable(label, ["Name", ...headings], rows);
  table.classList.add("tall", "offer-grid");
  table.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text"),
      column = inputs.find((each) => [...each.values()].includes(event.target));
    if (!column || !isRange(text)) return;
    event.preventDefault();
    const { cells, faults, note } = pastedCells(text, offers.slice([...column.values()].indexOf(event.target)), offers);
    for (const [offer, cell] of cells) column.get(offer).value = cell;
    if (note) toast(note, "info");
    if (faults.length) showErrors(place.closest("form"), refusal(faults.map((message) => ({ message }))));
  });
  place.replaceChildren(table);

  return {
    /** A column's numbers by name, without the empty ones. Throws an ApiError for those that have a `fault`. */
    read(index, fault, parse = format.parse) {
      const filled = [...inputs[index]]
        .filter(([, input]) => input.value.trim())
        .map(([offer, input]) => ({ offer, input, amount: parse(input.value) }));
      const problems = filled
        .map(({ input, amount }) => ({ field: input.name, message: fault(amount) }))
        .filter(({ message }) => message);
      if (problems.length) throw refusal(problems);
      return Object.fromEntries(filled.map(({ offer, amount }) => [offer.name, amount]));
    },
    texts: () => new Map(findAll("input.price", table).map((input) => [input.name, input.value])),
    fill(texts) {
      for (const input of findAll("input.price", table)) input.value = texts.get(input.name) ?? input.value;
    },
  };
}
