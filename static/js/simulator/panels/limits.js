// The dialog for the optimiser's lowest and highest prices, and for the items that it must leave alone.
import { refusal } from "../../api.js";
import { el, find, findAll } from "../../dom.js";
import { clearErrors, onSubmit } from "../../forms.js";
import { own } from "../../store.js";
import { format } from "../context.js";
import { amountFault, shownItems } from "../editors/prices.js";
import { offerGrid } from "../grid.js";
import { changeGoal, goal } from "./goal.js";

const dialog = find("#limits-dialog"),
  form = find("form", dialog);
let grid;

/** Gives the dialog's form. */
export function openLimits() {
  const { bounds, locked } = goal();
  const column = (heading, end, index) => ({
    heading,
    field: ({ name }) => `bounds.${name}${index ? ".highest" : ""}`,
    hint: (item) => format.amount(item.tested_range[index]),
    value: ({ name }) => (typeof own(bounds, name)?.[end] === "number" ? format.amount(bounds[name][end]) : ""),
  });
  const columns = [column("Lowest price", "lowest", 0), column("Highest price", "highest", 1)];
  const lock = ({ name }) =>
    el("input", { type: "checkbox", value: name, checked: locked.includes(name), "aria-label": `Lock ${name}` });
  clearErrors(form);
  grid = offerGrid(
    find(".grid-place", form),
    "Limits",
    shownItems.filter((item) => item.ours),
    columns,
    { heading: "Lock", cell: lock },
  );
  dialog.showModal();
  return form;
}

function read() {
  const [lowest, highest] = [0, 1].map((index) => grid.read(index, amountFault));
  const bounds = Object.keys({ ...lowest, ...highest }).map((name) => [
    name,
    { lowest: own(lowest, name), highest: own(highest, name) },
  ]);
  const crossed = bounds.filter(([, ends]) => ends.lowest > ends.highest);
  if (crossed.length)
    throw refusal(crossed.map(([name]) => ({ field: `bounds.${name}`, message: "This is above the highest price." })));
  return { bounds: Object.fromEntries(bounds), locked: findAll(":checked", form).map((box) => box.value) };
}

find("#limits").addEventListener("click", openLimits);
onSubmit(form, (_, submitter) => {
  changeGoal(submitter?.value === "clear" ? { bounds: {}, locked: [] } : read());
  dialog.close();
});
