// Moving an open page to the published fit, when the one that it shows is no longer there for its user.
import { fragmentOf } from "../address.js";
import { MISSING } from "../api.js";
import { goTo } from "../dom.js";
import { toast } from "../notices.js";

const MOVED = `moved ${location.pathname}`;

if (sessionStorage.getItem(MOVED)) toast("Another fit has been published. These numbers come from it.", "info");
sessionStorage.removeItem(MOVED);

/** The answer to `send()`, a request to the page's fit. If that is gone, the page opens again with the same view. */
export async function followingFit(store, send) {
  try {
    return await send();
  } catch (error) {
    if (error.status !== MISSING) throw error;
    sessionStorage.setItem(MOVED, "yes");
    history.replaceState(null, "", location.pathname + fragmentOf(store));
    await goTo();
    throw error;
  }
}
