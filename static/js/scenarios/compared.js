// Which saved scenarios a simulator's Compare tab shows.
import { el, find, findAll } from "../dom.js";

const MOST_COMPARED = 12,
  FIRST_COMPARED = 3;

/** Ties the boxes in #compare-choices to `state.view.compared`, and gives a function that lists the ticked scenarios. */
export function comparedScenarios(state, library) {
  const choices = find("#compare-choices");
  // Until the user chooses, the newest few.
  const compared = () =>
    Array.isArray(state.view.compared)
      ? library.saved.filter(({ id }) => state.view.compared.includes(id)).slice(0, MOST_COMPARED)
      : library.saved.filter(({ id }) => id !== state.view.scenario?.id).slice(0, FIRST_COMPARED);

  let offered;
  state.listen(() => {
    if (offered !== library.saved) {
      offered = library.saved;
      const boxes = offered.map(({ id, name }) =>
        el("label", { class: "check" }, el("input", { type: "checkbox", value: id }), name),
      );
      choices.replaceChildren(
        ...(boxes.length
          ? boxes
          : [el("p", { class: "muted" }, "Save a scenario, and it appears here to compare with.")]),
      );
    }
    const ids = compared().map(({ id }) => String(id));
    for (const box of findAll("input", choices)) {
      box.checked = ids.includes(box.value);
      box.disabled = !box.checked && ids.length >= MOST_COMPARED;
    }
  });
  choices.addEventListener("change", () =>
    state.look({ compared: findAll(":checked", choices).map((box) => Number(box.value)) }),
  );
  return compared;
}
