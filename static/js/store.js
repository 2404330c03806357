// The one store of a page's state. Fields write to it, and everything that is shown, saved or sent reads from it.

const MOST_UNDOS = 200;

export const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const sorted = (_, value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
export const same = (a, b) => JSON.stringify(a, sorted) === JSON.stringify(b, sorted);

/** The value under a key that a user chose, which may be `constructor`. */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/** Keeps what `defaults` has a place for, where its type fits. */
export function withDefaults(defaults, given) {
  const fits = (value, usual) => value !== undefined && (usual === null || value?.constructor === usual.constructor);
  return Object.fromEntries(
    Object.entries(defaults).map(([key, usual]) => [key, fits(given?.[key], usual) ? given[key] : usual]),
  );
}

/**
 * `content` is what a scenario saves, and edits of it can be undone. `view` is the rest, such as the open tab. Neither
 * is ever changed in place. `admit(content)` makes content that comes from outside fit for the page.
 */
export function createStore(defaults, admit = (given) => withDefaults(defaults.content, given)) {
  const listeners = [];
  let { content, view } = defaults;
  let past = [],
    future = [],
    lastGesture;

  function announce() {
    for (const listener of listeners) listener(store);
  }

  function travel(from, to) {
    if (!from.length) return;
    to.push(content);
    [content, lastGesture] = [from.pop(), undefined];
    announce();
  }

  const store = {
    defaults,
    get content() {
      return content;
    },
    get view() {
      return view;
    },
    listen: (listener) => listeners.push(listener),
    announce,
    canUndo: () => past.length > 0,
    canRedo: () => future.length > 0,
    undo: () => travel(past, future),
    redo: () => travel(future, past),

    /**
     * `changes` are keys of the content, or a function that gives them for a content. A `gesture` is any object that
     * stands for one act, such as typing a price. Each of its edits replaces the one before, so `{}` takes it back.
     */
    edit(changes, gesture) {
      const start = gesture !== undefined && gesture === lastGesture ? past.pop() : content;
      const edited = { ...start, ...(typeof changes === "function" ? changes(start) : changes) };
      if (same(edited, start)) [content, lastGesture] = [start, undefined];
      else [content, lastGesture, past, future] = [edited, gesture, [...past.slice(-MOST_UNDOS), start], []];
      announce();
    },
    look(changes) {
      view = { ...view, ...changes };
      announce();
    },
    /** Starts afresh, with nothing to undo. */
    open(given, changesOfView) {
      [content, past, future, lastGesture] = [admit(given), [], [], undefined];
      store.look(changesOfView);
    },
  };
  return store;
}
