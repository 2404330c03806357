// Opening the page again with the same view, when its fit, calibration or costs are no longer those that it shows.
import { fragmentOf } from "../address.js";
import { api, MISSING } from "../api.js";
import { find, goTo } from "../dom.js";
import { toast } from "../notices.js";

const MOVED = `moved ${location.pathname}`;

if (sessionStorage.getItem(MOVED)) toast(sessionStorage.getItem(MOVED), "info");
sessionStorage.removeItem(MOVED);

function reopen(store, reason) {
  sessionStorage.setItem(MOVED, reason);
  history.replaceState(null, "", location.pathname + location.search + fragmentOf(store));
  return goTo();
}

/** Someone may have changed the study's costs since the page was opened. An open dialog is never interrupted. */
export async function followCosts(store, { study_id, items }) {
  const menu = await api("GET", `/api/v1/studies/${study_id}/menu`).catch(() => null),
    costs = new Map(menu?.items.map(({ name, cost }) => [name, cost]));
  if (items.some(({ name, cost }) => costs.has(name) && costs.get(name) !== cost) && !find("dialog[open]"))
    await reopen(store, "The study’s costs have changed. These numbers use the new ones.");
}

/** The answer to `send()`, a request to the page's fit. If that or its calibration is gone, the page opens again. */
export async function followingFit(store, send) {
  try {
    return await send();
  } catch (error) {
    if (error.status === MISSING) {
      history.replaceState(null, "", location.pathname);
      await reopen(store, "Another fit has been published. These numbers come from it.");
    } else if (error.problems?.some(({ field }) => field === "calibration.saved")) {
      await reopen(store, "The calibration was withdrawn or deleted. These numbers no longer use it.");
    }
    throw error;
  }
}
