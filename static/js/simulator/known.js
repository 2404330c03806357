// What the marketer knows and the survey does not: item costs, and real sales to calibrate to.
import { find, findAll } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { amountFault, ask, costOf, format, itemNamed, setting, state } from "./context.js";
import { itemGrid } from "./grid.js";

/** `fill` gives the dialog's grid as it opens, and `changes` reads it. The edit is made once the server accepts it. */
function gridDialog(id, fill, changes) {
  const dialog = document.getElementById(id),
    form = find("form", dialog);
  let grid;
  document.addEventListener("click", ({ target }) => {
    if (!target.closest(`[data-open=${id}]`)) return;
    clearErrors(form);
    find(".grid-place", form).replaceChildren((grid = fill(form)).element);
  });
  onSubmit(form, async (values, submitter) => {
    const edit = changes(grid, values, submitter?.value === "remove");
    await ask("simulate", { ...setting(), ...edit });
    state.edit(edit);
    dialog.close();
  });
}

const amountText = (amount) => (amount === null ? "" : format.amount(amount));

gridDialog(
  "costs-dialog",
  () =>
    itemGrid("Costs", [
      {
        heading: "Cost",
        field: (item) => `costs.${item.name}`,
        value: (item) => amountText(costOf(item)),
        hint: (item) => amountText(item.cost),
      },
    ]),
  (grid, _, remove) => ({
    costs: Object.fromEntries(
      Object.entries(remove ? {} : grid.read(0, amountFault)).filter(
        ([name, cost]) => cost !== itemNamed.get(name).cost,
      ),
    ),
  }),
);

const scaleOf = (basis) => (basis === "orders" ? 100 : 1);

gridDialog(
  "calibration-dialog",
  (form) => {
    const { sales = {}, basis = "orders" } = state.content.calibration ?? {};
    for (const radio of findAll("[name=basis]", form)) radio.checked = radio.value === basis;
    const value = ({ name }) => (Object.hasOwn(sales, name) ? format.plain(sales[name] * scaleOf(basis)) : "");
    return itemGrid("Known sales", [{ heading: "Sales", field: (item) => `calibration.sales.${item.name}`, value }]);
  },
  (grid, { basis }, remove) => {
    if (remove) return { calibration: null };
    const parse = (text) => format.parse(basis === "orders" ? text.replace("%", "") : text) / scaleOf(basis);
    const sales = grid.read(0, (amount) => !(amount > 0) && "Enter a number above 0, or leave it empty.", parse);
    return { calibration: { sales, basis, prices: state.content.base } };
  },
);

state.listen(({ content }) => {
  const button = find(".toolbar [data-open=calibration-dialog]");
  button.classList.toggle("on", content.calibration !== null);
  button.textContent = content.calibration ? "Calibrated" : "Calibrate";
  find(".toolbar [data-open=costs-dialog]").classList.toggle("on", Object.keys(content.costs).length > 0);
});
