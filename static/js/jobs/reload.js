// Reloads a page when a job that it shows ends, or when the first of its waiting jobs starts.
import { findAll } from "../dom.js";
import { poll, watchJob } from "./watch.js";

const changes = findAll("[data-job]").map((box) => watchJob(box.dataset.job, box));
const waiting = findAll("[data-waiting-job]").map((mark) => Number(mark.dataset.waitingJob));
if (waiting.length) changes.push(poll(`/api/v1/jobs/${Math.min(...waiting)}`, (job) => job.state !== "queued"));

const reload = () => location.reload();
Promise.race(changes).then(reload, reload);
