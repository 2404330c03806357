// The Users page. An edit sends only what changed, and is refused if someone else has changed that user since.
import { api } from "../api.js";
import { findAll, goTo } from "../dom.js";
import { clearErrors, formValues, onSubmit } from "../forms.js";

for (const form of findAll("dialog form")) {
  // Firefox keeps what was typed across a reload.
  form.reset();
  form.closest("dialog").addEventListener("close", () => {
    form.reset();
    clearErrors(form);
  });
}

for (const form of findAll("form[data-user]")) {
  const stored = formValues(form);
  const isChanged = ([name, value]) => JSON.stringify(value) !== JSON.stringify(stored[name]);
  onSubmit(form, async (values) => {
    const changes = Object.fromEntries(Object.entries(values).filter(isChanged));
    await api("PATCH", `/api/v1/users/${form.dataset.user}`, { ...changes, version: Number(form.dataset.version) });
    await goTo();
  });
}
