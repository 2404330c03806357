// Real sales, which the forecast is shifted to match, and a price response that is set by hand.
import { refusal } from "../api.js";
import { find } from "../dom.js";
import { own, same } from "../store.js";
import { format, offers, setup, state } from "./context.js";
import { editDialog } from "./dialogs.js";
import { offerGrid } from "./grid.js";
import "./saved-calibrations.js";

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
    const scale = state.content.calibration?.price_scale;
    form.elements["calibration.price_scale"].value = scale ? format.plain(scale) : "";
    find("#made-in").hidden = !earlier() || same(earlier(), today());
    drawGrid();
  },
  read({ basis, calibration }) {
    const parse = (text) => (basis === "orders" ? format.parsePercent : format.parseNumber)(text) / scaleOf(basis);
    const sales = grid.read(0, (amount) => !(amount > 0) && "Enter a number above 0, or leave it empty.", parse);
    const scale = calibration?.price_scale && { price_scale: format.parseNumber(calibration.price_scale) };
    if (Number.isNaN(scale?.price_scale))
      throw refusal([{ field: "calibration.price_scale", message: "Enter a number, or leave it empty." }]);
    const saved = !Object.keys(sales).length && state.content.calibration?.saved;
    return { calibration: { ...(saved ? { saved } : { sales, basis, [offers.calibratedIn]: madeIn() }), ...scale } };
  },
  cleared: { calibration: null },
});

find("#made-in").addEventListener("change", () => {
  const typed = grid.texts();
  drawGrid();
  grid.fill(typed);
});
state.listen(({ content: { calibration } }) => {
  const button = find(".toolbar [data-open=calibration-dialog]");
  button.classList.toggle("on", calibration !== null);
  button.textContent = calibration ? `Calibration: ${calibration.saved ?? "by hand"}` : "Calibrate";
});
