// Brings a page up to date when a job that it shows ends, or when the first of its waiting jobs starts.
// A reload would wipe a form that someone is filling in. Then only the parts marked data-live are replaced, by id.
import { findAll, goTo } from "../dom.js";
import { poll, watchJob } from "./watch.js";

let isEdited = false;
for (const type of ["input", "click"]) {
  document.addEventListener(type, ({ target }) => {
    isEdited ||= target.closest("main form") !== null;
  });
}

function nextChange() {
  const changes = findAll("[data-job]").map((box) => watchJob(box.dataset.job, box));
  const waiting = findAll("[data-waiting-job]").map((mark) => Number(mark.dataset.waitingJob));
  if (waiting.length) changes.push(poll(`/api/v1/jobs/${Math.min(...waiting)}`, (job) => job.state !== "queued"));
  return Promise.race(changes).catch(() => {});
}

/** Whether every live part has been replaced. */
async function replaceLiveParts(parts) {
  const answer = await fetch(location.href).catch(() => null);
  const fresh = new DOMParser().parseFromString((await answer?.text()) ?? "", "text/html");
  const copies = parts.map((part) => fresh.getElementById(part.id));
  if (copies.includes(null)) return false;
  for (const [index, part] of parts.entries()) part.replaceWith(copies[index]);
  return true;
}

async function follow() {
  await nextChange();
  const parts = findAll("[data-live]");
  if (!isEdited || !parts.length) goTo();
  else if (await replaceLiveParts(parts)) follow();
}
follow();
