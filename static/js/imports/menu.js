// Editing the menu that was proposed from the responses. The result is sent as an ordinary menu file.
import { el, find, findAll } from "../dom.js";

const EDITED = {
  section: "Section",
  base_price: "Base price",
  cost: "Cost",
  requires: "Requirement",
  max_quantity: "Most in an order",
};
const RULES = ["bundle_of", "min_picks", "max_picks"];

// The apostrophe keeps a spreadsheet from running a name as a formula. The reader drops it.
const quote = (text) =>
  `"${text
    .trim()
    .replace(/^[=+\-@]/, "'$&")
    .replaceAll('"', '""')}"`;

/** `onChange(file)` gets the menu after each edit, and `onSave(file)` on request. Returns the function that shows a proposed menu, or hides it. */
export function menuEditor(form, onChange, onSave) {
  let rows = [];

  function file() {
    const cells = rows.map(({ name, levels, row }) => [
      name,
      levels,
      ...findAll("input", row).map(({ value }) => value),
      ...RULES.map(() => ""),
    ]);
    const lines = [["item", "price_levels", ...Object.keys(EDITED), ...RULES], ...cells].map((line) =>
      line.map(quote).join(","),
    );
    return new File(["\ufeff", lines.join("\r\n")], "menu.csv");
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", () => onChange(file()));
  find("#save-menu", form).addEventListener("click", () => onSave(file()));

  return function show(menu, decimalMark) {
    // A fourth decimal keeps 1.125 from being read as a thousand.
    const amount = (value) =>
      value === null
        ? ""
        : String(value)
            .replace(/\.\d{3}$/, "$&0")
            .replace(".", decimalMark ?? ".");
    const input = (item, key) => {
      const value = typeof item[key] === "string" ? item[key] : amount(item[key]);
      return el(
        "td",
        {},
        el("input", {
          value,
          "aria-label": `${EDITED[key]} of ${item.name}`,
          list: key === "requires" && "item-names",
        }),
      );
    };
    rows = (menu?.items ?? []).map((item) => ({
      name: item.name,
      levels: item.price_levels.map(amount).join("|"),
      row: el(
        "tr",
        {},
        el("th", { scope: "row" }, item.name),
        Object.keys(EDITED).map((key) => input(item, key)),
      ),
    }));
    form.hidden = !menu;
    find("tbody", form).replaceChildren(...rows.map(({ row }) => row));
    find("datalist", form).replaceChildren(...rows.map(({ name }) => el("option", { value: name })));
  };
}
