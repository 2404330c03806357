// Which saved scenarios the Compare tab shows: the boxes in #compare-choices, tied to `state.view.compared`.
import { el, find, findAll } from "../dom.js";
import { state } from "../simulator/context.js";
import { saved } from "./library.js";

const MOST_COMPARED = 12,
  FIRST_COMPARED = 3;
const choices = find("#compare-choices");
let offered;

/** Until the user chooses, the newest few. */
export const compared = () =>
  Array.isArray(state.view.compared)
    ? saved.filter(({ id }) => state.view.compared.includes(id)).slice(0, MOST_COMPARED)
    : saved.filter(({ id }) => id !== state.view.scenario?.id).slice(0, FIRST_COMPARED);

function offer() {
  offered = saved;
  const boxes = saved.map(({ id, name }) =>
    el("label", { class: "check" }, el("input", { type: "checkbox", value: id }), name),
  );
  const hint = el("p", { class: "muted" }, "Save a scenario, and it appears here to compare with.");
  choices.replaceChildren(...(boxes.length ? boxes : [hint]));
}

choices.addEventListener("change", () =>
  state.look({ compared: findAll(":checked", choices).map((box) => Number(box.value)) }),
);
state.listen(() => {
  if (offered !== saved) offer();
  const ids = compared().map(({ id }) => String(id));
  for (const box of findAll("input", choices)) {
    box.checked = ids.includes(box.value);
    box.disabled = !box.checked && ids.length >= MOST_COMPARED;
  }
});
