// The dialog that deletes respondents.
import { api } from "../api.js";
import { find, goTo } from "../dom.js";
import { onSubmit } from "../forms.js";

const form = find("#erasure");
const study = `/studies/${form.dataset.study}`;

onSubmit(form, async ({ respondents }) => {
  const ids = respondents.split("\n").filter((line) => line.trim());
  const erased = await api("POST", `/api/v1${study}/erasures`, { respondents: ids });
  if (erased.is_complete) return goTo(`${study}/fits`);
  [form.hidden, find("#erasure-incomplete").hidden] = [true, false];
  form.closest("dialog").addEventListener("close", () => goTo(`${study}/fits`));
});
