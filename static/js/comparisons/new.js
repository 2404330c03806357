// Choosing the configurations of a comparison.
import { ApiError, api } from "../api.js";
import { el, find, findAll, goTo } from "../dom.js";
import { followNeeds, specOf } from "../fits/spec.js";
import { onSubmit } from "../forms.js";

const form = find("#new-comparison");
const adding = find("#new-configuration");
const study = `/api/v1/studies/${form.dataset.study}`;
const offered = () => findAll("[data-configuration]:enabled", form);

function showPreset() {
  for (const group of findAll("[data-preset]"))
    group.hidden = group.disabled = group.dataset.preset !== form.elements.preset.value;
}
form.addEventListener("change", showPreset);
addEventListener("pageshow", showPreset);
showPreset();

for (const button of findAll("[data-check-all]")) {
  button.addEventListener("click", () => {
    for (const box of offered()) box.checked = button.dataset.checkAll === "true";
  });
}

followNeeds(adding);
onSubmit(adding, async (values) => {
  const checked = await api("POST", `${study}/fits/check`, { name: values.name, spec: specOf(adding, values) });
  const configuration = JSON.stringify({ name: checked.name, spec: { ...checked.spec, selection: undefined } });
  find("#own").hidden = false;
  find("#own").append(
    el(
      "label",
      { class: "check" },
      el("input", { type: "checkbox", checked: true, "data-configuration": configuration }),
      checked.name,
    ),
  );
  adding.elements.name.value = "";
  adding.closest("dialog").close();
});

onSubmit(form, async ({ name, quick }) => {
  const configurations = offered()
    .filter((box) => box.checked)
    .map((box) => JSON.parse(box.dataset.configuration));
  if (!configurations.length) throw new ApiError(422, { message: "Choose at least one configuration." });
  const comparison = await api("POST", `${study}/comparisons`, { name, quick, configurations });
  await goTo(`/comparisons/${comparison.id}`);
});
