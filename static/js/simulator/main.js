// The simulator. Its page loads the editor and the panels that suit its offers first, and this starts them all.
import { keepInAddress } from "../address.js";
import { find } from "../dom.js";
import "../scenarios/sharing.js";
import { same } from "../store.js";
import "./audience.js";
import "./calibration.js";
import { offers, state } from "./context.js";
import "./forecast.js";
import "./undo.js";

const noBase = { base: state.defaults.content.base, base_name: "" };

find("#reset-base").addEventListener("click", () => state.edit(noBase));
state.listen(({ content: { base, base_name } }) => {
  find("#reset-base").hidden = same({ base, base_name }, noBase);
  find("#reset-base span").textContent = `Base: ${base_name || offers.words.otherBase}`;
});
keepInAddress(state);
