// Taking a scenario out of the page: read-only links, the printable report and downloads.
import { api, request } from "../api.js";
import { download, el, find, findAll } from "../dom.js";
import { onSubmit } from "../forms.js";
import { toast } from "../notices.js";
import { moment, rowAction } from "./library.js";

/** `exported(format)` gives the address and body of the request for a CSV or Excel file. */
export function sharing(state, setup, library, exported) {
  const form = find("#link-form"),
    issued = find("#issued");

  async function listLinks() {
    const { items } = await api("GET", `/api/v1/studies/${setup.study_id}/links?limit=500`);
    const revoke = async (link) => {
      await api("DELETE", `/api/v1/links/${link.id}`);
      issued.hidden ||= issued.dataset.link === String(link.id);
      await listLinks();
    };
    find("#links").parentElement.hidden = !items.length;
    find("#links tbody").replaceChildren(
      ...items.map((link) =>
        el(
          "tr",
          {},
          el("th", { scope: "row" }, link.name, el("small", {}, `${link.shared_by}, until ${moment(link.expires_at)}`)),
          el(
            "td",
            {},
            rowAction("Revoke", link.name, () => revoke(link), "danger"),
          ),
        ),
      ),
    );
  }

  async function saveFile(format) {
    const file = await (await request("POST", ...exported(format))).blob();
    const url = URL.createObjectURL(file);
    download(url, `${library.name()}.${format}`);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  }

  find("[data-open=share-dialog]").addEventListener("click", () => {
    issued.hidden = true;
    form.elements.name.value = library.name();
    find("#report-form").elements.scenario.value = JSON.stringify({ name: library.name(), content: state.content });
    listLinks().catch((error) => toast(error.message, "bad"));
  });
  onSubmit(form, async (values) => {
    const link = await api("POST", `/api/v1/fits/${setup.fit_id}/links`, { ...values, content: state.content });
    find("input", issued).value = find("button", issued).dataset.copy = link.url;
    issued.dataset.link = link.id;
    issued.hidden = false;
    find("input", issued).select();
    await listLinks();
  });
  for (const button of findAll("[data-export]")) {
    button.addEventListener("click", () =>
      saveFile(button.dataset.export).catch((error) => toast(error.message, "bad")),
    );
  }
}
