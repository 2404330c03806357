// The form of a survey's words, questions, pictures and panel.
import { api } from "../api.js";
import { el, find, findAll, pageData } from "../dom.js";
import { formValues, guardEdits, onSubmit, whileBusy } from "../forms.js";
import { same } from "../store.js";

const form = find("#setup"),
  questions = find("#questions");
const url = `/api/v1${form.dataset.survey}`;
const lines = (text = "", separator = "\n") =>
  text
    .split(separator)
    .map((line) => line.trim())
    .filter(Boolean);

/** The names say where the server's problems belong. */
function numberQuestions() {
  findAll("fieldset", questions).forEach((box, at) => {
    find("legend", box).textContent = `Question ${at + 1}`;
    for (const field of findAll("[data-part]", box)) {
      field.name = `questions.${at}.${field.dataset.part}`;
      field.id = find("label", field.parentElement).htmlFor = field.name;
    }
    find("[data-part=screen_out]", box).dataset.fields = `questions.${at}`;
  });
}

function addQuestion(question = {}) {
  const box = find("#question").content.firstElementChild.cloneNode(true);
  for (const field of findAll("[data-part]", box)) field.value = [question[field.dataset.part] ?? []].flat().join("\n");
  find("button", box).addEventListener("click", () => {
    box.remove();
    numberQuestions();
    find("#add-question").focus();
  });
  questions.append(box);
  numberQuestions();
  return box;
}

function captions() {
  const caption = (row) => findAll("[data-part]", row).map((field) => [field.dataset.part, field.value.trim() || null]);
  const all = findAll("[data-subject]").map((row) => [row.dataset.subject, Object.fromEntries(caption(row))]);
  return Object.fromEntries(all.filter(([, { label, description }]) => label || description));
}

function managePicture(cell) {
  const address = `${url}/pictures?${new URLSearchParams({ subject: cell.closest("tr").dataset.subject })}`;
  const [file, choose, remove] = findAll("input, button", cell);
  const show = (src) => {
    find("img", cell)?.remove();
    if (src) cell.prepend(el("img", { src, alt: "" }));
    remove.hidden = !src;
  };
  choose.addEventListener("click", () => file.click());
  file.addEventListener("change", () =>
    whileBusy(choose, async () => {
      const body = new FormData();
      body.append("picture", file.files[0]);
      file.value = "";
      show((await api("PUT", address, body)).picture);
    }),
  );
  remove.addEventListener("click", () => whileBusy(remove, async () => show(await api("DELETE", address))));
  show(cell.dataset.picture);
}

pageData("saved-questions").forEach(addQuestion);
find("#add-question").addEventListener("click", () => find("input", addQuestion()).focus());
findAll("[data-picture]").forEach(managePicture);

function read() {
  const values = formValues(form);
  const asked = (each) => ({ ...each, choices: lines(each.choices), screen_out: lines(each.screen_out) });
  return {
    ...values,
    words: { introduction: "", consent: "", closing: "", ...values.words },
    questions: findAll("fieldset", questions).map((_, at) => asked(values.questions?.[at] ?? {})),
    variables: lines(values.variables, /[\s,]+/),
    captions: captions(),
  };
}

// Only what was edited is sent, so that a colleague's changes to the rest stay.
const opened = read();
const edits = () => Object.entries(read()).filter(([name, value]) => !same(value, opened[name]));
const leave = guardEdits(() => edits().length > 0);

onSubmit(form, async () => {
  await api("PATCH", url, Object.fromEntries(edits()));
  await leave(form.dataset.survey);
});
