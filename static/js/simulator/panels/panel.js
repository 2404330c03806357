// The tabs of insights. Only the open one asks the server anything.
import { el, find } from "../../dom.js";
import { errorParts } from "../../notices.js";
import { tabs } from "../../tabs.js";
import { state } from "../context.js";
import { latest } from "../latest.js";

// Dearer questions wait for a pause in the typing, so that they never hold up the main forecast.
const PAUSE_MILLISECONDS = 250;

let shownTab;
const selectTab = tabs(find(".insights [role=tablist]"), (tab) => {
  shownTab = tab;
  if (tab !== state.view.tab) state.look({ tab });
});
state.listen(({ view }) => shownTab === view.tab || selectTab(view.tab));
// The panel sticks just below the headline figures, whose height depends on their text.
new ResizeObserver(([{ target }]) =>
  find(".insights").style.setProperty("--summary", `${target.offsetHeight}px`),
).observe(find(".summary"));

/**
 * While the panel `id` is open, asks `question()` whenever it changes. Its `.answer` fades while it waits. `ask` gets
 * the question and options for `api`.
 */
export function lazyPanel(id, { question, ask, show }) {
  const panel = document.getElementById(id),
    fault = el("div", { class: "notice warn", role: "alert", hidden: true }),
    progress = el("progress", { max: 1, "aria-label": "Progress", hidden: true });
  function report(parts) {
    fault.replaceChildren(...parts);
    fault.hidden = !panel.toggleAttribute("data-failed", parts.length > 0);
  }
  const onProgress = (value) => Object.assign(progress, { value, hidden: false });
  const request = latest(panel, {
    ask: (asked, signal) => ask(asked, { signal, onProgress }).finally(() => progress.toggleAttribute("hidden", true)),
    show(...answer) {
      report([]);
      return show(...answer);
    },
    fail: (error) => report(error.problems.length ? [error.problems[0].message] : errorParts(error)),
  });
  let timer, content;
  panel.toggleAttribute("data-lazy");
  find(".answer", panel).before(fault, progress);
  state.listen(() => {
    const isEdit = content !== state.content;
    content = state.content;
    clearTimeout(timer);
    if (state.view.tab !== id) return;
    request.expect(question());
    timer = setTimeout(() => request(question()), isEdit ? PAUSE_MILLISECONDS : 0);
  });
}

/** Ties a <select> to a key of `state.view`, and gives a function that reads it. A stale value means the first option. */
export function viewSelect(key, select, options) {
  select.append(...options);
  const chosen = () =>
    [...select.options].some(({ value }) => value === state.view[key]) ? state.view[key] : select.options[0]?.value;
  select.addEventListener("change", () => state.look({ [key]: select.value }));
  state.listen(() => {
    select.value = chosen();
  });
  return chosen;
}
