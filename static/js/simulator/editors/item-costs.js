// The costs that a scenario has in place of the study's.
import { find } from "../../dom.js";
import { format, state } from "../context.js";
import { editDialog } from "../dialogs.js";
import { offerGrid } from "../grid.js";
import { amountFault, costOf, itemNamed, shownItems } from "./prices.js";

const amountText = (amount) => (amount === null ? "" : format.amount(amount));
const column = {
  heading: "Cost",
  field: (item) => `costs.${item.name}`,
  value: (item) => amountText(costOf(item)),
  hint: (item) => amountText(item.cost),
};
let grid;

editDialog("costs-dialog", {
  fill(form) {
    grid = offerGrid(find(".grid-place", form), "Costs", shownItems, [column]);
  },
  read() {
    const costs = Object.entries(grid.read(0, amountFault));
    return { costs: Object.fromEntries(costs.filter(([name, cost]) => cost !== itemNamed.get(name).cost)) };
  },
  cleared: { costs: {} },
});
state.listen(({ content }) => {
  find(".toolbar [data-open=costs-dialog]").classList.toggle("on", Object.keys(content.costs).length > 0);
});
