// The state of a simulator page, with undo, kept in the URL's fragment.
import { find } from "../dom.js";
import { toast } from "../notices.js";

const MOST_UNDOS = 200;
const SAME_EDIT_MILLISECONDS = 1500;
// Safari refuses more than 100 changes of address in 10 seconds.
const ADDRESS_MILLISECONDS = 150;

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const sorted = (_, value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
export const same = (a, b) => JSON.stringify(a, sorted) === JSON.stringify(b, sorted);

/** Keeps what `defaults` has a place for, where its type fits. */
function withDefaults(defaults, given) {
  const fits = (value, usual) => value !== undefined && (usual === null || value?.constructor === usual.constructor);
  return Object.fromEntries(
    Object.entries(defaults).map(([key, usual]) => [key, fits(given?.[key], usual) ? given[key] : usual]),
  );
}

function fromAddress(defaults, name) {
  try {
    return withDefaults(defaults, JSON.parse(new URLSearchParams(location.hash.slice(1)).get(name)));
  } catch {
    toast("This link is cut short or damaged, so part of its view is missing.", "warn");
    return defaults;
  }
}

/**
 * `content` is what a scenario saves, and changes to it can be undone. `view` is the rest, such as the open tab.
 * Neither is ever changed in place. The buttons #undo and #redo and the usual keys work by themselves.
 */
export function pageState(defaults) {
  const listeners = [];
  let past = [],
    future = [],
    lastEdit = {},
    timer;

  function writeAddress() {
    const parts = ["content", "view"].flatMap((name) => {
      const changed = Object.entries(state[name]).filter(([key, value]) => !same(value, defaults[name][key]));
      return changed.length ? [[name, JSON.stringify(Object.fromEntries(changed))]] : [];
    });
    history.replaceState(
      null,
      "",
      location.pathname + location.search + (parts.length ? `#${new URLSearchParams(parts)}` : ""),
    );
    timer = undefined;
  }

  function announce() {
    timer ??= setTimeout(writeAddress, ADDRESS_MILLISECONDS);
    find("#undo").disabled = !past.length;
    find("#redo").disabled = !future.length;
    for (const listener of listeners) listener(state);
  }

  function travel(from, to) {
    if (!from.length) return;
    to.push(state.content);
    [state.content, lastEdit] = [from.pop(), {}];
    announce();
  }

  const state = {
    content: fromAddress(defaults.content, "content"),
    view: fromAddress(defaults.view, "view"),
    completed: (content) => withDefaults(defaults.content, content),
    listen: (listener) => listeners.push(listener),
    start: announce,

    /** Quick edits with the same `source`, such as the keystrokes of one price, are undone together. */
    edit(changes, source) {
      const content = { ...state.content, ...changes };
      if (same(content, state.content)) return;
      const continues =
        source !== undefined && source === lastEdit.source && Date.now() - lastEdit.time < SAME_EDIT_MILLISECONDS;
      if (!continues) past = [...past.slice(-MOST_UNDOS), state.content];
      [state.content, future, lastEdit] = [content, [], { source, time: Date.now() }];
      announce();
    },
    look(changes) {
      state.view = { ...state.view, ...changes };
      announce();
    },
    /** Starts afresh, with nothing to undo. */
    open(content, view) {
      [state.content, past, future, lastEdit] = [state.completed(content), [], [], {}];
      state.look(view);
    },
  };

  find("#undo").addEventListener("click", () => travel(past, future));
  find("#redo").addEventListener("click", () => travel(future, past));
  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    const hasOwnUndo = event.target.matches(
      "textarea, input:not([data-undo], [type=checkbox], [type=range]), dialog *",
    );
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || hasOwnUndo) return;
    event.preventDefault();
    if (key === "y" || event.shiftKey) travel(future, past);
    else travel(past, future);
  });
  addEventListener("hashchange", ({ oldURL }) => {
    if (location.hash === "#main") history.replaceState(null, "", oldURL);
    else state.open(fromAddress(defaults.content, "content"), fromAddress(defaults.view, "view"));
  });
  return state;
}
