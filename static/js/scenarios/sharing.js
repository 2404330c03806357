// Taking a scenario out of the page: read-only links, the printable report and downloads.
import { api } from "../api.js";
import { el, find, findAll } from "../dom.js";
import { clearErrors, onSubmit, whileBusy } from "../forms.js";
import {
  acceptedContent,
  admitted,
  asBase,
  askFit,
  offers,
  saveExport,
  saveSpreadsheet,
  setup,
  state,
} from "../simulator/context.js";
import { compared } from "./compared.js";
import { isSavedAs, moment, nameOnScreen, rowAction } from "./library.js";

const form = find("#link-form"),
  issued = find("#issued");

async function revoke(link) {
  await api("DELETE", `/api/v1/links/${link.id}`);
  issued.hidden ||= issued.dataset.link === String(link.id);
  await listLinks();
}

function rowOf(link) {
  const about = [link.shared_by, `until ${moment(link.expires_at)}`, link.with_costs && "with costs"];
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, link.name, el("small", {}, about.filter(Boolean).join(", "))),
    el(
      "td",
      {},
      rowAction("Revoke", link.name, () => revoke(link), "danger"),
    ),
  );
}

async function listLinks() {
  const { items } = await api("GET", `/api/v1/studies/${setup.study_id}/links?limit=500`);
  find("#links").parentElement.hidden = !items.length;
  find("#links tbody").replaceChildren(...items.map(rowOf));
}

/** From the Compare tab, a file holds its columns. Without a base, their changes are from the screen, as there. */
function exported() {
  const { content, view } = state,
    name = nameOnScreen();
  const others = view.tab === "compare" ? compared().filter((saved) => !isSavedAs(saved)) : [];
  return {
    ...content,
    ...(others.length > 0 && content.base === null && asBase(content, name)),
    name,
    others: Object.fromEntries(others.map((saved) => [saved.name, offers.scenarioOf(admitted(saved.content))])),
    ...offers.exportOptions(find("#split-by")?.value ?? null),
  };
}

async function open() {
  const content = await acceptedContent("shared"),
    name = nameOnScreen();
  form.reset();
  find("#spreadsheet-form").reset();
  clearErrors(find("#share-dialog"));
  issued.hidden = true;
  form.elements.name.value = name;
  find("#report-form").elements.scenario.value = JSON.stringify({ name, content });
  find("#share-dialog").showModal();
  await listLinks();
}

find("#share").addEventListener("click", ({ target }) => whileBusy(target, open));
onSubmit(form, async (values) => {
  const link = await askFit("links", { ...values, content: state.content });
  find("input", issued).value = find("button", issued).dataset.copy = link.url;
  issued.dataset.link = link.id;
  issued.hidden = false;
  find("input", issued).select();
  await listLinks();
});
onSubmit(find("#spreadsheet-form"), (values) => saveSpreadsheet({ ...state.content, ...values }));
for (const button of findAll("[data-export]")) {
  const save = () => saveExport(button.dataset.export, exported());
  button.addEventListener("click", () => whileBusy(button, save));
}
