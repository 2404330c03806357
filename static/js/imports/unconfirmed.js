// Discarding an unconfirmed upload. The page is not reloaded, as an import may be under way on it.
import { api, MISSING } from "../api.js";
import { find, findAll } from "../dom.js";
import { whileBusy } from "../forms.js";

async function discard(button) {
  await api("DELETE", `/api/v1/imports/${button.dataset.discard}`).catch((error) => {
    if (error.status !== MISSING) throw error;
  });
  button.closest("tr").remove();
  if (!find("[data-discard]")) find("#unconfirmed").remove();
}

for (const button of findAll("[data-discard]")) {
  button.addEventListener("click", () => whileBusy(button, () => discard(button)));
}
