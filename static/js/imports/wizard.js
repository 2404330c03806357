// The import wizard. The files stay in the browser and are sent with each check, so none is stored until it is valid.
import { ApiError, api, request } from "../api.js";
import { download, el, find } from "../dom.js";
import { clearErrors, onSubmit, setFieldError, showErrors } from "../forms.js";
import { watchJob } from "../jobs/watch.js";
import { toast } from "../notices.js";
import { mappingForm } from "./mapping.js";
import { menuEditor } from "./menu.js";

const IMPORTS = "/api/v1/imports";
// A proposed menu no longer fits once one of these has changed.
const SHAPES_THE_MENU = ["kind", "rows", "sheet", "option", "items", "price", "chosen"];
const [filesForm, mappingBox, confirmation, problemBox, wizard] = [
  "#files",
  "#mapping",
  "#confirmation",
  "#problems",
  "#wizard",
].map((id) => find(id));

let files, editedMenu, startingMapping, given, shownMapping, importId;
let checks = Promise.resolve();
let waiting = 0;

const showMapping = mappingForm(mappingBox, changeMapping, (json) => checkFrom(json));
const showMenu = menuEditor(
  find("#menu-editor"),
  (file) => ((editedMenu = file), check()),
  (file) => save(file, file.name),
);

function upload() {
  const body = new FormData();
  for (const [name, value] of files) body.append(name, value);
  if (editedMenu) body.append("menu", editedMenu);
  body.append("mapping", new File([given], "mapping.json"));
  return body;
}

function changeMapping(fields) {
  let earlier = shownMapping;
  try {
    earlier = JSON.parse(given);
  } catch {
    // The text that was typed is no mapping, so the one on show is changed.
  }
  given = JSON.stringify({ ...earlier, ...fields });
  if (SHAPES_THE_MENU.some((name) => name in fields)) editedMenu = null;
  check();
}

function checkFrom(json) {
  [given, editedMenu] = [json, null];
  return check();
}

/** One at a time. Of several that wait, only the last is sent. */
function check() {
  waiting += 1;
  wizard.ariaBusy = "true";
  checks = checks.then(async () => {
    try {
      if (waiting === 1) await sendFiles();
    } catch (error) {
      toast(error.message, "bad");
    }
    if (--waiting === 0) wizard.ariaBusy = null;
  });
  return checks;
}

async function sendFiles() {
  if (importId) await api("DELETE", `${IMPORTS}/${importId}`).catch(() => {});
  importId = null;
  clearErrors(mappingBox);
  let made;
  try {
    made = await api("POST", IMPORTS, upload());
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const outline = error.status === 422 && (await api("POST", `${IMPORTS}/outline`, upload()).catch(() => null));
    showOutline(outline, []);
    if (!editedMenu) showMenu(null);
    return showProblems(error);
  }
  const { overview, menu, wave } = made.preview;
  const html = await (await request("GET", `/imports/${made.id}/preview`)).text();
  importId = made.id;
  find("#preview").replaceChildren(...new DOMParser().parseFromString(html, "text/html").body.children);
  showOutline(
    made.outline,
    overview.variables.map(({ name }) => name),
  );
  const isProposed = menu && !wave && !files.some(([name]) => name === "menu");
  if (!editedMenu) showMenu(isProposed ? menu : null, made.mapping.decimal_mark);
  if (isProposed) find("#menu-summary").remove();
  [problemBox.hidden, confirmation.hidden] = [true, false];
}

function showOutline(outline, variables) {
  find("#guesses").replaceChildren();
  if (!outline) return;
  const { source, doubts, mapping } = outline;
  shownMapping = mapping;
  showMapping(outline, variables);
  const recognised = source ? `Read as ${source}. ` : "";
  const title = el("strong", {}, `${recognised}${doubts.length ? "Check these guesses:" : ""}`);
  const list =
    doubts.length > 0 &&
    el(
      "ul",
      {},
      doubts.map((text) => el("li", {}, text)),
    );
  if (source || list) find("#guesses").append(el("div", { class: `notice ${list ? "warn" : "info"}` }, title, list));
}

function showProblems({ problems, message }) {
  const shown = problems.length ? problems : [{ message }];
  const row = (each) =>
    el(
      "tr",
      {},
      [each.file, each.row, each.column, each.value, each.message].map((text, at) =>
        el("td", { class: at === 1 && "num" }, text),
      ),
    );
  find("h2", problemBox).textContent = shown.length === 1 ? "There is a problem" : "There are problems";
  find("tbody", problemBox).replaceChildren(...shown.map(row));
  [problemBox.hidden, confirmation.hidden] = [false, true];
  for (const { field, message } of problems) {
    const input = field && mappingBox.elements[field];
    if (!input) continue;
    input.closest("details")?.setAttribute("open", "");
    setFieldError(input, message.replace(/ \(The mapping's field.*/, ""));
  }
}

function save(blob, name) {
  const url = URL.createObjectURL(blob);
  download(url, name);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

onSubmit(filesForm, async () => {
  const chosen = [...new FormData(filesForm)].filter(([, value]) => value.name ?? value);
  const [, mappingFile] = chosen.find(([name]) => name === "mapping") ?? [];
  const saved = find("#saved-mapping")?.value;
  files = chosen.filter(([name]) => name !== "mapping");
  startingMapping = await (
    mappingFile ?? (saved ? await request("GET", `${IMPORTS}/${saved}/mapping.json`) : new Blob(["{}"]))
  ).text();
  const { name } = confirmation.elements;
  if (name && name.value === name.defaultValue)
    name.defaultValue = filesForm.elements.responses.files[0].name.replace(/\.\w+$/, "");
  mappingBox.hidden = true;
  await checkFrom(startingMapping);
  wizard.scrollIntoView({ behavior: "smooth" });
});

// What is on show no longer belongs to the files that are chosen.
filesForm.addEventListener("change", () => {
  for (const part of [confirmation, problemBox, mappingBox]) part.hidden = true;
  showMenu(null);
  showOutline(null);
});

find("#propose-again").addEventListener("click", () => checkFrom(startingMapping));
find("#save-mapping").addEventListener("click", () =>
  save(new Blob([JSON.stringify(shownMapping, null, 2)]), "mapping.json"),
);
find("#all-problems").addEventListener("click", () =>
  request("POST", `${IMPORTS}/problems.csv`, upload()).then(
    async (response) => save(await response.blob(), "problems.csv"),
    (error) => toast(error.message, "bad"),
  ),
);

onSubmit(confirmation, async (choices) => {
  await checks;
  if (!importId) return;
  const job = await watchJob((await api("POST", `${IMPORTS}/${importId}/confirm`, choices)).id, find("#storing"));
  if (job.state === "done") location.assign(job.result_url);
  else if (job.error) showErrors(confirmation, new ApiError(422, { message: job.error }));
});
