// Real sales, which the forecast is shifted to match.
import { find } from "../dom.js";
import { own, same } from "../store.js";
import { format, offers, setup, state } from "./context.js";
import { editDialog } from "./dialogs.js";
import { offerGrid } from "./grid.js";

const scaleOf = (basis) => (basis === "orders" ? 100 : 1);
const today = () => state.content.base ?? offers.scenarioOf(state.content);
const earlier = () => state.content.calibration?.[offers.calibratedIn];
/** Sales belong to the scenario that they were made in, which stays when the base moves on, unless the user says so. */
const madeIn = () => (form.elements.made.value === "today" ? today() : (earlier() ?? today()));
let grid;

function drawGrid() {
  const { sales, basis } = state.content.calibration ?? {};
  const value = ({ name }) => (own(sales, name) ? format.plain(sales[name] * scaleOf(basis ?? "orders")) : "");
  const column = { heading: "Sales", field: ({ name }) => `calibration.sales.${name}`, value };
  grid = offerGrid(find(".grid-place", form), "Known sales", offers.sold(madeIn(), setup), [column]);
}

const form = editDialog("calibration-dialog", {
  fill() {
    form.elements.basis.value = state.content.calibration?.basis ?? "orders";
    form.elements.made.value = "earlier";
    find("#made-in").hidden = !earlier() || same(earlier(), today());
    drawGrid();
  },
  read({ basis }) {
    const parse = (text) => (basis === "orders" ? format.parsePercent : format.parseNumber)(text) / scaleOf(basis);
    const sales = grid.read(0, (amount) => !(amount > 0) && "Enter a number above 0, or leave it empty.", parse);
    return { calibration: { sales, basis, [offers.calibratedIn]: madeIn() } };
  },
  cleared: { calibration: null },
});

find("#made-in").addEventListener("change", () => {
  const typed = grid.texts();
  drawGrid();
  grid.fill(typed);
});
state.listen(({ content }) => {
  const button = find(".toolbar [data-open=calibration-dialog]");
  button.classList.toggle("on", content.calibration !== null);
  button.textContent = content.calibration ? "Calibrated" : "Calibrate";
});
