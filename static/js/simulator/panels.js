// The tabs of insights. Only the open one asks the server anything.
import { el, find } from "../dom.js";
import { tabs } from "../tabs.js";
import { latest } from "./latest.js";

// Dearer questions wait for a pause in the typing, so that they never hold up the main forecast.
const PAUSE_MILLISECONDS = 250;

/** Ties the tabs in .insights to `state.view.tab`. */
export function panelTabs(state) {
  let shown;
  const select = tabs(
    find(".insights [role=tablist]"),
    (tab) => (shown = tab) !== state.view.tab && state.look({ tab }),
  );
  state.listen(({ view }) => shown !== view.tab && select(view.tab));
  // The panel sticks just below the headline figures, whose height depends on their text.
  new ResizeObserver(([{ target }]) =>
    find(".insights").style.setProperty("--summary", `${target.offsetHeight}px`),
  ).observe(find(".summary"));
}

/** While the panel `id` is open, asks `question()` whenever it changes. Its `.answer` fades while it waits. */
export function lazyPanel(state, id, { question, ask, show }) {
  const panel = document.getElementById(id),
    fault = el("div", { class: "notice warn", role: "alert", hidden: true });
  const report = (message) => {
    fault.textContent = message;
    fault.hidden = !panel.toggleAttribute("data-failed", Boolean(message));
  };
  const request = latest(panel, {
    ask,
    show(...answer) {
      report("");
      return show(...answer);
    },
    fail: (error) => report(error.message),
  });
  let timer, content;
  panel.toggleAttribute("data-lazy");
  find(".answer", panel).before(fault);
  state.listen(() => {
    const isEdit = content !== state.content;
    content = state.content;
    clearTimeout(timer);
    if (state.view.tab !== id) return;
    if (isEdit) request.expect(question());
    timer = setTimeout(() => request(question()), isEdit ? PAUSE_MILLISECONDS : 0);
  });
}

/** Ties a <select> to a key of `state.view`, and gives a function that reads it. A stale value means the first option. */
export function viewSelect(state, key, select, options) {
  select.append(...options);
  const chosen = () =>
    [...select.options].some(({ value }) => value === state.view[key]) ? state.view[key] : select.options[0]?.value;
  select.addEventListener("change", () => state.look({ [key]: select.value }));
  state.listen(() => (select.value = chosen()));
  return chosen;
}

export const option = (value, text = value) => el("option", { value }, text);
