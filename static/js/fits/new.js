import { api } from "../api.js";
import { find, goTo } from "../dom.js";
import { onSubmit } from "../forms.js";
import { followNeeds, selectionOf, specOf } from "./spec.js";

const form = find("#new-fit");
followNeeds(form);
onSubmit(form, async (values) => {
  const spec = { ...specOf(form, values), selection: selectionOf(form) };
  const fit = await api("POST", `/api/v1/studies/${form.dataset.study}/fits`, { name: values.name, spec });
  await goTo(`/fits/${fit.id}`);
});
