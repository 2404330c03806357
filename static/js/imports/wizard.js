// The import wizard: choose files, correct how they are read, and confirm.
import { ApiError, api, MISSING, REFUSED, request } from "../api.js";
import { downloadBlob, find, findAll, goTo } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { watchJob } from "../jobs/watch.js";
import { chosenFiles, Draft, isSameFile } from "./draft.js";
import { showGuesses, showProblems } from "./findings.js";
import { mappingForm } from "./mapping.js";
import { menuEditor } from "./menu.js";

// A proposed menu no longer fits once one of these has changed.
const SHAPES_THE_MENU = ["kind", "rows", "sheet", "encoding", "option", "items", "price", "chosen"];
const [filesForm, mappingBox, confirmation, wizard] = ["#files", "#mapping", "#confirmation", "#wizard"].map((id) =>
  find(id),
);
const place = Object.fromEntries(findAll("[type=hidden]", filesForm).map(({ name, value }) => [name, value]));
const draft = new Draft(place, find("#checking"));

// What is checked: the files, the mapping that was chosen with them, and the admin's edits.
const work = { files: {}, start: "{}", mapping: "{}", menu: null };
let shownMapping = {};
let checks = Promise.resolve();
let waiting = 0;

const showMapping = mappingForm(mappingBox, changeMapping, (mapping) => check({ mapping, menu: null }));
const showMenu = menuEditor(
  find("#menu-editor"),
  (menu) => check({ menu }),
  (file) => downloadBlob(file, file.name),
);

function changeMapping(fields) {
  let earlier = shownMapping;
  try {
    earlier = JSON.parse(work.mapping);
  } catch {
    // The text that was typed is no mapping, so the one on show is changed.
  }
  const menu = SHAPES_THE_MENU.some((name) => name in fields) ? null : work.menu;
  check({ mapping: JSON.stringify({ ...earlier, ...fields }), menu });
}

/** One at a time. Of several that wait, only the last is sent. */
function check(changes, keptEdits = false) {
  Object.assign(work, changes);
  waiting += 1;
  wizard.ariaBusy = "true";
  checks = checks.then(async () => {
    try {
      if (waiting === 1) show(await findings(), keptEdits);
    } finally {
      if (--waiting === 0) wizard.ariaBusy = null;
    }
  });
  return checks;
}

async function findings() {
  try {
    await draft.use(work.files);
    return { ...(await draft.check(work.mapping, work.menu)), fullListUrl: `${draft.url}/problems.csv` };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { problems: error.problems.length ? error.problems : [{ message: error.message }] };
  }
}

function show({ outline, problems = [], fullListUrl, preview, html }, keptEdits) {
  clearErrors(mappingBox);
  showGuesses(outline, keptEdits);
  if (outline) {
    shownMapping = outline.mapping;
    showMapping(outline, preview?.overview.variables.map(({ name }) => name) ?? []);
  }
  // An edit that makes the files unreadable must stay within reach.
  if (problems.length && work.mapping !== work.start) mappingBox.hidden = false;
  showProblems(problems, fullListUrl);
  const isProposed = Boolean(preview?.menu) && !preview.wave && !work.files.menu;
  if (work.menu) find("#menu-editor").hidden = false;
  else showMenu(isProposed ? preview.menu : null, outline?.mapping.decimal_mark);
  confirmation.hidden = !preview;
  if (preview) showPreview(html);
  if (isProposed) find("#menu-summary").remove();
}

/** The admin's choices and open sections outlast each new check. */
function showPreview(html) {
  const box = find("#preview");
  const chosen = findAll(":checked", box).map(({ name, value }) => `${name}=${value}`);
  const open = findAll("details[open] > summary", box).map(({ textContent }) => textContent);
  box.replaceChildren(...new DOMParser().parseFromString(html, "text/html").body.children);
  for (const radio of findAll("[type=radio]", box)) radio.checked ||= chosen.includes(`${radio.name}=${radio.value}`);
  for (const summary of findAll("summary", box)) summary.parentElement.open = open.includes(summary.textContent);
}

/** As text. The server reads a file, as it may be in any encoding. */
async function startingMapping(file) {
  const saved = find("#saved-mapping")?.value;
  if (!file) return saved ? (await request("GET", `/api/v1/imports/${saved}/mapping.json`)).text() : "{}";
  const body = new FormData();
  body.append("mapping", new File([file.buffer], file.name));
  return (await request("POST", "/api/v1/imports/mapping.json", body)).text();
}

onSubmit(filesForm, async () => {
  const { mapping: mappingFile, ...files } = await chosenFiles(filesForm);
  const start = await startingMapping(mappingFile);
  const { name } = confirmation.elements;
  if (name && name.value === name.defaultValue) name.defaultValue = files.responses.name.replace(/\.\w+$/, "");
  // Edits stay until the admin chooses another mapping or a menu file.
  const mapping = start === work.start ? work.mapping : start;
  const menu = start === work.start && !files.menu ? work.menu : null;
  const areEditsOfOtherFiles =
    (mapping !== start || menu !== null) && !isSameFile(files.responses, work.files.responses);
  await check({ files, start, mapping, menu }, areEditsOfOtherFiles);
  wizard.scrollIntoView({ behavior: "smooth" });
});

// What is on show no longer belongs to the files that are chosen.
filesForm.addEventListener("change", () => {
  for (const part of [confirmation, mappingBox, find("#menu-editor")]) part.hidden = true;
  showProblems([]);
  showGuesses(null);
});

find("#propose-again").addEventListener("click", () => check({ mapping: work.start, menu: null }));
find("#save-mapping").addEventListener("click", () =>
  downloadBlob(new Blob([JSON.stringify(shownMapping, null, 2)]), "mapping.json"),
);

async function confirm(choices) {
  const job = await api("POST", `${draft.url}/confirm`, choices).catch(async (error) => {
    if (error.status !== MISSING) throw error;
    await check();
    // Not by itself: an erasure may be why, and the files on this page would bring the respondent back.
    const message = "The upload had expired or been deleted, so the files were checked again. Confirm once more.";
    throw new ApiError(REFUSED, { message });
  });
  return watchJob(job.id, find("#storing"));
}

onSubmit(confirmation, async (choices) => {
  await checks;
  if (confirmation.hidden) return;
  const editors = [filesForm, mappingBox, find("#menu-editor")];
  for (const form of editors) form.inert = true;
  try {
    const job = await confirm(choices);
    if (job.state === "done") await goTo(job.result_url);
    else if (job.error) throw new ApiError(REFUSED, { message: job.error });
  } finally {
    for (const form of editors) form.inert = false;
  }
});
