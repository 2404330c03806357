// What every page gets from attributes alone:
//   <form data-api="POST /api/v1/things" data-next="/things/{id}">   sends JSON, or multipart if it has a file field
//   <button data-api="DELETE /api/v1/things/1" data-confirm="Delete it?">   without data-next, the page reloads
//   <button data-open="dialog-id">, <button data-close>, <button data-copy="text">, <table data-sortable>
//   <button type="button" data-repeats>   a double click counts as two, as on Undo
//   <a href="/api/v1/things/1.csv">   downloads, and a failure is shown on the page
import { api, saveFile } from "./api.js";
import { find, findAll, goTo } from "./dom.js";
import { onSubmit, whileBusy } from "./forms.js";
import { confirmed, toast } from "./notices.js";
import { sortable } from "./table.js";

async function call(element, body) {
  const { api: target, next, confirm } = element.dataset;
  if (confirm && !(await confirmed(confirm, element.textContent.trim()))) return;
  const answer = await api(...target.split(" "), body);
  await goTo(next?.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(answer[key])));
}

function filledFields(form) {
  const fields = new FormData();
  for (const [name, value] of new FormData(form)) if (value.name ?? value) fields.append(name, value);
  return fields;
}

async function copy(text) {
  // Browsers give the clipboard to HTTPS and localhost pages only.
  if (!navigator.clipboard) return toast("Select the text and copy it with the keyboard.", "info");
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

for (const form of findAll("form[data-api]")) {
  onSubmit(form, (values) => call(form, form.querySelector("[type=file]") ? filledFields(form) : values));
}
findAll("table[data-sortable]").forEach(sortable);
// By this event, every module of the page has run.
addEventListener("DOMContentLoaded", () => delete document.body.dataset.starting);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const data = button.dataset;
  if (data.api) whileBusy(button, () => call(button));
  if (data.open) document.getElementById(data.open).showModal();
  if ("close" in data) button.closest("dialog").close();
  if (data.copy) copy(data.copy);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link?.href.startsWith(`${location.origin}/api/v1/`) || event.defaultPrevented) return;
  event.preventDefault();
  whileBusy(link, () => saveFile("GET", link.href, undefined, link.download));
});

// A double click acts once, even if the first click is done by then or has opened or closed a dialog under the pointer.
const ACTS_ONCE = "a, button:not([data-repeats])";
let actsOnce = false;
function dropRepeat(event) {
  if (event.detail === 1) actsOnce = event.target.closest(ACTS_ONCE) !== null;
  if (event.detail < 2 || !actsOnce) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["mousedown", "click"]) document.addEventListener(type, dropRepeat, true);

// A form that the browser itself posts is sent once too.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post" || form.hasAttribute("target")) return;
  if (form.ariaBusy === "true") return event.preventDefault();
  form.ariaBusy = "true";
  addEventListener("pageshow", () => form.removeAttribute("aria-busy"), { once: true });
});

// The server never sees an address's fragment, and the browser keeps it through the redirect after signing in.
find('form[action="/sign-in"]')?.setAttribute("action", `/sign-in${location.hash}`);
