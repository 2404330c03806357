// The chosen files, as a draft on the server: sent once, and checked with one mapping after another.
import { ApiError, api, filesChanged, MISSING, REFUSED, request } from "../api.js";
import { watchJob } from "../jobs/watch.js";

const IMPORTS = "/api/v1/imports";
const GONE = 410;

/** Copies of a form's files, by field name. A browser refuses to read a file that has changed since it was chosen. */
export async function chosenFiles(form) {
  const files = {},
    changed = [];
  for (const [field, file] of new FormData(form)) {
    if (!file.name) continue;
    try {
      files[field] = { name: file.name, buffer: await file.arrayBuffer() };
    } catch {
      changed.push([field, file]);
    }
  }
  if (changed.length) throw filesChanged(changed);
  return files;
}

// IndexedDB has the one native comparison of bytes.
export const isSameFile = (a, b) => a?.name === b?.name && (!a || indexedDB.cmp(a.buffer, b.buffer) === 0);

function formData(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value) body.append(name, value.buffer ? new File([value.buffer], value.name) : value);
  }
  return body;
}

export class Draft {
  #files = {};
  #id = null;

  /** `place` has the `study_id` and `design_id`, if any. A job's progress is shown in `progressBox`. */
  constructor(place, progressBox) {
    Object.assign(this, { place, progressBox });
    // The files as they were sent hold personal data, and nobody can go on with a page that was left.
    addEventListener(
      "pagehide",
      () => this.#id && fetch(`${this.url}/originals`, { method: "DELETE", keepalive: true }),
    );
  }

  get url() {
    return `${IMPORTS}/${this.#id}`;
  }

  /** Files that are the same as before are not sent again. */
  async use(files) {
    if (Object.keys({ ...files, ...this.#files }).every((role) => isSameFile(files[role], this.#files[role]))) return;
    await this.#discard();
    this.#files = files;
  }

  /** Gives the `outline`, the `problems`, and if there are none the `preview` and its `html`. */
  check(mapping, menu) {
    return this.#whileKept(async () => {
      const reading = { mapping: new File([mapping], "mapping.json"), menu, design_id: this.place.design_id };
      const { job } = await api("POST", `${this.url}/check`, formData(reading));
      const ended = job && (await watchJob(job.id, this.progressBox));
      const found = await api("GET", `${this.url}/check`).catch(async (error) => {
        if (!ended || ended.state === "done") throw error;
        await api("GET", this.url); // If this is why the job failed, the files are sent again.
        throw new ApiError(REFUSED, { message: ended.error ?? "The check was cancelled." });
      });
      const html = found.preview && (await (await request("GET", `/imports/${this.#id}/preview`)).text());
      return { ...found, html };
    });
  }

  /** The server drops a draft's files after an hour, and on any erasure. They are then sent once more. */
  async #whileKept(use) {
    if (this.#id) {
      try {
        return await use();
      } catch (error) {
        if (error.status !== MISSING && error.status !== GONE) throw error;
        await this.#discard();
      }
    }
    const fields = { ...this.#files, study_id: this.place.study_id };
    this.#id = (await api("POST", `${IMPORTS}/drafts`, formData(fields))).id;
    return use();
  }

  async #discard() {
    // If this fails, the draft is listed as unconfirmed until it expires.
    if (this.#id) await api("DELETE", this.url).catch(() => {});
    this.#id = null;
  }
}
