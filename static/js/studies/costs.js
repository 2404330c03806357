// Saves the costs that were edited in the study's menu table.
import { api } from "../api.js";
import { find, findAll } from "../dom.js";
import { onSubmit } from "../forms.js";
import { toast } from "../notices.js";

const form = find("#costs");
const inputs = findAll("[data-item]", form);

onSubmit(form, async () => {
  // Only the edited ones, so that a colleague's changes to other items stay.
  const edited = inputs.filter((input) => input.value !== input.defaultValue);
  // Named as the API names them in its problems.
  for (const input of inputs) input.name = edited.includes(input) ? `costs.${edited.indexOf(input)}.cost` : "";
  await api("PATCH", form.dataset.url, {
    costs: edited.map((input) => ({ item: input.dataset.item, cost: input.value })),
  });
  for (const input of edited) input.defaultValue = input.value;
  toast("Costs saved.");
});
