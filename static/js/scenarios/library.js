// Saving, opening and managing a study's scenarios. `state.view.scenario` holds the id, name and version of the one
// that the content started from.
import { api, CONFLICT, MISSING } from "../api.js";
import { el, find } from "../dom.js";
import { discardRefused } from "../entry.js";
import { clearErrors, onSubmit, whileBusy } from "../forms.js";
import { confirmed, showFailure, toast } from "../notices.js";
import { acceptedContent, admitted, asBase, checkEntries, setup, state } from "../simulator/context.js";
import { same } from "../store.js";

const UNTITLED = "New scenario";
const LONGEST_STEM = 180;
const listUrl = `/api/v1/studies/${setup.study_id}/scenarios`,
  urlOf = ({ id }) => `/api/v1/scenarios/${id}`;
const dialog = find("#scenarios-dialog"),
  nameDialog = find("#name-dialog"),
  nameForm = find("form", nameDialog),
  conflict = find("#conflict-dialog");

/** The study's scenarios, newest first, as the server last listed them. */
export let saved = [];
let withName;

const reference = (scenario) => (scenario ? { id: scenario.id, name: scenario.name, version: scenario.version } : null);
const openName = () => state.view.scenario?.name ?? UNTITLED;
const stored = () => saved.find(({ id }) => id === state.view.scenario?.id);
// The server fills in what a calibration left out, which is no change.
const stated = ({ calibration, ...content }) => ({
  ...content,
  calibration: calibration && Object.fromEntries(Object.entries(calibration).filter(([, value]) => value !== null)),
});
const isUnsaved = () => !same(stated(state.content), stated(admitted(stored()?.content)));

/** Whether the screen shows exactly this saved scenario. */
export const isSavedAs = (scenario) => scenario === stored() && !isUnsaved();

/** What exports and reports call the screen. A saved scenario's name is kept for its own numbers. */
export function nameOnScreen() {
  const isTaken = (name) => saved.some((each) => each.name === name && !isSavedAs(each));
  let name = openName();
  for (let count = 1; isTaken(name); count++)
    name = `${openName().slice(0, LONGEST_STEM)} (edited${count > 1 ? ` ${count}` : ""})`;
  return name;
}

export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A button in a table row. */
export const rowAction = (text, subject, action, more = "") =>
  el(
    "button",
    {
      type: "button",
      class: `quiet small ${more}`,
      "aria-label": `${text}: ${subject}`,
      onclick: ({ target }) => whileBusy(target, action),
    },
    text,
  );

function list(scenarios, view = {}) {
  // Rows that were drawn again for nothing would lose a click.
  if (!same(scenarios, saved)) find("#saved tbody").replaceChildren(...scenarios.map(rowOf));
  saved = scenarios;
  find("#saved").parentElement.hidden = !saved.length;
  find("#none-saved").hidden = saved.length > 0;
  state.look(view);
}

/** An answer that a save has overtaken is asked for again. */
async function refresh() {
  const before = saved;
  const { items } = await api("GET", `${listUrl}?limit=500`);
  return saved === before ? list(items) : refresh();
}

/** Lists the server's answer to a change. If `isOpen`, the content goes on from it. */
function record(scenario, isOpen) {
  const scenarios = [scenario, ...saved.filter(({ id }) => id !== scenario.id)].sort((a, b) => b.id - a.id);
  list(scenarios, isOpen ? { scenario: reference(scenario) } : {});
}

function recordSaved(scenario) {
  record(scenario, true);
  toast(`Saved “${scenario.name}”.`);
}

function askName(title, name, action) {
  withName = action;
  find("h2", nameDialog).textContent = title;
  clearErrors(nameForm);
  nameForm.elements.name.value = name;
  nameDialog.showModal();
  nameForm.elements.name.select();
}

/** The dialog opens at once, since the user goes on to type the name. */
function saveAs(suggestion = "") {
  checkEntries("saved");
  askName("Save as a new scenario", suggestion, async (name) =>
    recordSaved(await api("POST", listUrl, { name, content: await acceptedContent("saved") })),
  );
}

async function save() {
  const { scenario } = state.view;
  if (!scenario) return saveAs();
  const content = await acceptedContent("saved");
  try {
    recordSaved(await api("PATCH", urlOf(scenario), { version: scenario.version, content }));
  } catch (error) {
    if (error.status === MISSING) return saveAs(scenario.name);
    if (error.status !== CONFLICT) throw error;
    find("#conflict-reason").textContent = error.message;
    conflict.showModal();
  }
}

function show(scenario, content = scenario?.content) {
  discardRefused();
  state.open(content, { scenario: reference(scenario) });
}

async function open(scenario) {
  if (isUnsaved() && !(await confirmed("Your changes are not saved, and will be lost.", "Discard them"))) return;
  show(scenario);
  dialog.close();
}

function setBase({ content, name }) {
  state.edit(asBase(admitted(content), name));
  dialog.close();
}

const duplicate = async (scenario) => record(await api("POST", `${urlOf(scenario)}/duplicate`), false);

const rename = (scenario) =>
  askName("Rename the scenario", scenario.name, async (name) => {
    const renamed = await api("PATCH", urlOf(scenario), { version: scenario.version, name });
    record(renamed, same(state.view.scenario, reference(scenario)));
  });

async function remove(scenario) {
  if (!(await confirmed(`Delete “${scenario.name}” for everyone?`, "Delete"))) return;
  await api("DELETE", `${urlOf(scenario)}?version=${scenario.version}`);
  const others = saved.filter(({ id }) => id !== scenario.id);
  list(others, state.view.scenario?.id === scenario.id ? { scenario: null } : {});
}

function rowOf(scenario) {
  const { name, saved_by, saved_at } = scenario;
  const actions = { Open: open, "Set as base": setBase, Duplicate: duplicate, Rename: rename, Delete: remove };
  const buttons = Object.entries(actions).map(([text, action]) =>
    rowAction(text, name, () => action(scenario), text === "Delete" ? "danger" : ""),
  );
  const about = el("small", {}, [saved_by, moment(saved_at)].filter(Boolean).join(", "));
  return el("tr", {}, el("th", { scope: "row" }, name, about), el("td", {}, buttons));
}

onSubmit(nameForm, async ({ name }) => {
  await withName(name);
  nameDialog.close();
});
onSubmit(find("form", conflict), async (_, { value }) => {
  if (value === "theirs") {
    await refresh();
    show(stored(), stored()?.content ?? state.content);
  }
  conflict.close();
  if (value === "mine") saveAs(`${openName()} (mine)`);
});
for (const [id, action] of Object.entries({ save, "save-as": () => saveAs(), "start-afresh": () => open(null) }))
  find(`#${id}`).addEventListener("click", ({ target }) => whileBusy(target, action));
find("[data-open=scenarios-dialog]").addEventListener("click", () => refresh().catch(showFailure));
document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || find("dialog[open]")) return;
  event.preventDefault();
  whileBusy(find("#save"), save);
});
state.listen(() => {
  find("#scenario-name").textContent = openName();
  find("#unsaved").hidden = !isUnsaved();
});
refresh().catch(showFailure);
