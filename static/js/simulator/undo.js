// Undo and redo, by button and by the usual keys.
import { find } from "../dom.js";
import { discardRefused, refusedEntry } from "../entry.js";
import { state } from "./context.js";

const HAS_OWN_UNDO = "textarea, input:not([data-entry], [type=checkbox], [type=range]), dialog *";

/** Refused text is the last thing that the user did. */
const undo = () => (refusedEntry() ? discardRefused() : state.undo());

find("#undo").addEventListener("click", undo);
find("#redo").addEventListener("click", state.redo);
document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.matches(HAS_OWN_UNDO)) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) state.redo();
  else undo();
});
state.listen(() => {
  find("#undo").disabled = !state.canUndo() && !refusedEntry();
  find("#redo").disabled = !state.canRedo();
});
