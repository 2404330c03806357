// Keeping a store in the address's fragment, so that a reload, a bookmark and a colleague all get the same view.
import { find } from "./dom.js";
import { toast } from "./notices.js";
import { same, withDefaults } from "./store.js";

// Safari refuses more than 100 changes of address in 10 seconds, so after a burst, such as a drag, they are spaced out.
const WINDOW_MILLISECONDS = 10_000,
  LONGEST_BURST = 50,
  PAUSE_MILLISECONDS = 250;

export function fragmentOf(store) {
  const parts = ["content", "view"].flatMap((name) => {
    const changed = Object.entries(store[name]).filter(([key, value]) => !same(value, store.defaults[name][key]));
    return changed.length ? [[name, JSON.stringify(Object.fromEntries(changed))]] : [];
  });
  return parts.length ? `#${new URLSearchParams(parts)}` : "";
}

function open(store, fragment) {
  function part(name) {
    try {
      return JSON.parse(new URLSearchParams(fragment.slice(1)).get(name));
    } catch {
      toast("This link is cut short or damaged, so part of its view is missing.", "warn");
    }
  }
  store.open(part("content"), withDefaults(store.defaults.view, part("view")));
}

/**
 * Opens the view that the address holds, and from then on writes each change to it. The app's own links hold no view,
 * so one who follows them back to the page gets the view that they left in this tab. The page's element with
 * `data-kept-in-address` says whose view that is.
 */
export function keepInAddress(store) {
  const key = `${find("[data-kept-in-address]").dataset.keptInAddress} ${location.pathname}`;
  let written,
    timer,
    times = [];

  function write() {
    clearTimeout(timer);
    timer = undefined;
    const fragment = fragmentOf(store);
    if (fragment === written) return;
    [written, times] = [fragment, [...times.slice(1 - LONGEST_BURST), Date.now()]];
    history.replaceState(null, "", location.pathname + location.search + fragment);
    sessionStorage.setItem(key, fragment);
  }

  function writeSoon() {
    if (times.length < LONGEST_BURST || Date.now() - times[0] > WINDOW_MILLISECONDS) write();
    else timer ??= setTimeout(write, PAUSE_MILLISECONDS);
  }

  const cameByLink = document.referrer.startsWith(`${location.origin}/`);
  open(store, location.hash || (cameByLink && sessionStorage.getItem(key)) || "");
  write();
  store.listen(writeSoon);
  // A click may leave the page before the pause is over.
  addEventListener("click", write, true);
  addEventListener("hashchange", () => {
    written = undefined;
    if (location.hash === "#main") write();
    else open(store, location.hash);
  });
}
