// What every page gets from attributes alone:
//   <form data-api="POST /api/v1/things" data-next="/things/{id}">   sends JSON, or multipart if it has a file field
//   <button data-api="DELETE /api/v1/things/1" data-confirm="Delete it?">   without data-next, the page reloads
//   <button data-open="dialog-id">, <button data-close>, <button data-copy="text">, <table data-sortable>
import { api } from "./api.js";
import { findAll } from "./dom.js";
import { onSubmit } from "./forms.js";
import { confirmed, toast } from "./notices.js";
import { sortable } from "./table.js";

async function call(element, body) {
  const { api: target, next, confirm } = element.dataset;
  if (confirm && !(await confirmed(confirm, element.matches("button") ? element.textContent.trim() : undefined)))
    return;
  const answer = await api(...target.split(" "), body);
  if (next) location.assign(next.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(answer[key])));
  else location.reload();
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
  if (data.api) call(button).catch((error) => toast(error.message, "bad"));
  if (data.open) document.getElementById(data.open).showModal();
  if ("close" in data) button.closest("dialog").close();
  if (data.copy) copy(data.copy);
});
