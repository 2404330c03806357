// Following a background job.
import { api } from "../api.js";
import { el } from "../dom.js";
import { showFailure } from "../notices.js";

const FIRST_PAUSE_MILLISECONDS = 150;
const LONGEST_PAUSE_MILLISECONDS = 1000;

/** Asks for `url` until `isLast(answer)`, and gives that answer. It outlasts a restart of the server. */
export async function poll(url, isLast) {
  for (let pause = FIRST_PAUSE_MILLISECONDS; ; pause = Math.min(pause * 1.3, LONGEST_PAUSE_MILLISECONDS)) {
    try {
      const answer = await api("GET", url);
      if (isLast(answer)) return answer;
    } catch (error) {
      if (error.status !== 0 && !(error.status >= 500)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function describe(job) {
  if (job.cancel_requested) return "Cancelling";
  if (job.state === "queued") return "Waiting for a worker";
  const seconds = job.seconds_left;
  const left = seconds < 90 ? `${Math.ceil(seconds / 5) * 5} s` : `${Math.round(seconds / 60)} min`;
  return [job.stage, `${Math.floor(job.progress * 100)}%`, seconds && `about ${left} left`].filter(Boolean).join(" · ");
}

/**
 * Shows a job's progress, time left and a Cancel button in `box`, then empties it. Gives the ended job: its `state`
 * is done (with `result`), failed (with `error`) or cancelled. A `signal` cancels it in place of the button.
 */
export async function watchJob(id, box, signal) {
  const url = `/api/v1/jobs/${id}`;
  const bar = el("progress", { max: 1, value: 0, "aria-label": "Progress" });
  const text = el("span", { class: "muted small" });
  const cancel = () => api("POST", `${url}/cancel`).catch(showFailure);
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  const button = !signal && el("button", { type: "button", class: "small", onclick: cancel }, "Cancel");
  box.replaceChildren(el("div", { class: "stack tight" }, el("div", { class: "row spread" }, text, button), bar));
  try {
    return await poll(url, (job) => {
      bar.value = job.progress;
      text.textContent = describe(job);
      return job.finished_at !== null;
    });
  } finally {
    signal?.removeEventListener("abort", cancel);
    box.replaceChildren();
  }
}
