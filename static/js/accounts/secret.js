// Forms whose answer holds a link or a token that is shown only once.
import { api } from "../api.js";
import { find, findAll } from "../dom.js";
import { onSubmit } from "../forms.js";

const dialog = find("#secret");
dialog.addEventListener("close", () => location.reload());

for (const form of findAll("form[data-reveal]")) {
  onSubmit(form, async (values) => {
    const { link, token } = await api("POST", form.dataset.reveal, values);
    form.closest("dialog")?.close();
    find("pre", dialog).textContent = find("[data-copy]", dialog).dataset.copy = link ?? token;
    dialog.showModal();
  });
}
