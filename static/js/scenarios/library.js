// Saving, opening and managing a study's scenarios, in the toolbar and dialogs of simulator/macros.html.
import { api } from "../api.js";
import { el, find } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { confirmed, toast } from "../notices.js";
import { same } from "../simulator/history.js";

const UNTITLED = "New scenario";
const CONFLICT = 409,
  MISSING = 404;

export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A button in a table row, whose failure is shown as a toast. */
export const rowAction = (text, subject, action, more = "") =>
  el(
    "button",
    {
      type: "button",
      class: `quiet small ${more}`,
      "aria-label": `${text}: ${subject}`,
      onclick: () => action().catch((error) => toast(error.message, "bad")),
    },
    text,
  );

/**
 * `state.view.scenario` holds the id, name and version that the page's content started from. `asBase(content, name)`
 * gives the edit that makes a scenario the base. The result has the `saved` scenarios, `name()` and `refresh()`.
 */
export function scenarioLibrary(state, setup, asBase) {
  const listUrl = `/api/v1/studies/${setup.study_id}/scenarios`,
    urlOf = ({ id }) => `/api/v1/scenarios/${id}`;
  const nameDialog = find("#name-dialog"),
    nameForm = find("form", nameDialog),
    conflict = find("#conflict-dialog");
  const library = { saved: [], name: () => state.view.scenario?.name ?? UNTITLED, refresh };
  const reference = ({ id, name, version }) => ({ id, name, version });
  const stored = () => library.saved.find(({ id }) => id === state.view.scenario?.id);
  const isUnsaved = () => !same(state.content, state.completed(stored()?.content));
  let withName;

  async function refresh(view = {}) {
    library.saved = (await api("GET", `${listUrl}?limit=500`)).items;
    find("#saved tbody").replaceChildren(...library.saved.map(rowOf));
    find("#saved").parentElement.hidden = !library.saved.length;
    find("#none-saved").hidden = library.saved.length > 0;
    state.look(view);
  }

  function askName(title, name, action) {
    withName = action;
    find("h2", nameDialog).textContent = title;
    clearErrors(nameForm);
    nameForm.elements.name.value = name;
    nameDialog.showModal();
    nameForm.elements.name.select();
  }

  const saveAs = (suggestion = "") =>
    askName("Save as a new scenario", suggestion, async (name) => {
      await refresh({ scenario: reference(await api("POST", listUrl, { name, content: state.content })) });
      toast(`Saved “${name}”.`);
    });

  async function save() {
    const { scenario } = state.view;
    if (!scenario) return saveAs();
    try {
      await refresh({
        scenario: reference(await api("PATCH", urlOf(scenario), { version: scenario.version, content: state.content })),
      });
      toast(`Saved “${scenario.name}”.`);
    } catch (error) {
      if (error.status === MISSING) return saveAs(scenario.name);
      if (error.status !== CONFLICT) return toast(error.message, "bad");
      find("#conflict-reason").textContent = error.message;
      conflict.showModal();
    }
  }

  async function open(scenario) {
    if (isUnsaved() && !(await confirmed("Your changes are not saved, and will be lost.", "Discard them"))) return;
    state.open(scenario?.content, { scenario: scenario ? reference(scenario) : null });
    find("#scenarios-dialog").close();
  }

  const rename = async (scenario) =>
    askName("Rename the scenario", scenario.name, async (name) => {
      const renamed = await api("PATCH", urlOf(scenario), { version: scenario.version, name });
      await refresh(same(state.view.scenario, reference(scenario)) ? { scenario: reference(renamed) } : {});
    });

  async function remove(scenario) {
    if (!(await confirmed(`Delete “${scenario.name}” for everyone?`, "Delete"))) return;
    await api("DELETE", `${urlOf(scenario)}?version=${scenario.version}`);
    await refresh(state.view.scenario?.id === scenario.id ? { scenario: null } : {});
  }

  async function setBase({ content, name }) {
    state.edit(asBase(state.completed(content), name));
    find("#scenarios-dialog").close();
  }

  function rowOf(scenario) {
    const { name, saved_by, saved_at } = scenario;
    const actions = {
      Open: open,
      "Set as base": setBase,
      Duplicate: () => api("POST", `${urlOf(scenario)}/duplicate`).then(() => refresh()),
      Rename: rename,
      Delete: remove,
    };
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, name, el("small", {}, [saved_by, moment(saved_at)].filter(Boolean).join(", "))),
      el(
        "td",
        {},
        Object.entries(actions).map(([text, action]) =>
          rowAction(text, name, () => action(scenario), text === "Delete" ? "danger" : ""),
        ),
      ),
    );
  }

  onSubmit(nameForm, async ({ name }) => {
    await withName(name);
    nameDialog.close();
  });
  onSubmit(find("form", conflict), async (_, { value }) => {
    if (value === "theirs") {
      await refresh();
      state.open(stored()?.content ?? state.content, { scenario: stored() ? reference(stored()) : null });
    }
    conflict.close();
    if (value === "mine") saveAs(`${library.name()} (mine)`);
  });
  const reload = () => refresh().catch((error) => toast(error.message, "bad"));
  find("#save").addEventListener("click", save);
  find("#save-as").addEventListener("click", () => saveAs());
  find("#start-afresh").addEventListener("click", () => open(null));
  find("[data-open=scenarios-dialog]").addEventListener("click", reload);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || find("dialog[open]")) return;
    event.preventDefault();
    save();
  });
  state.listen(() => {
    find("#scenario-name").textContent = library.name();
    find("#unsaved").hidden = !isUnsaved();
  });
  reload();
  return library;
}
