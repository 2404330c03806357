// A text field that edits a store as the user types. Its text enters the store only while it is valid.
import { find, findAll } from "./dom.js";
import { clearFieldError, setFieldError } from "./forms.js";

const REFUSED = "[data-entry]:invalid";
// Text that is on its way to being a value gets no message until the user leaves it.
const BEGUN = /^\s*[-−]?[.,]?$/;

/** The first field whose text the store does not hold. */
export const refusedEntry = () => find(REFUSED);

/** Ends the typing in the field that has the focus, as leaving it would. */
export const finishEntry = () => find("[data-entry]:focus")?.dispatchEvent(new Event("change"));

/** Puts the store's values back into those fields. */
export function discardRefused() {
  for (const input of findAll(REFUSED)) input.dispatchEvent(new Event("discard"));
}

/**
 * Ties `input` to `store`. `text()` is the store's value as the field shows it, and `parse(text)` gives a value.
 * `fault(value)` says why that is refused, if it is, and `changes(value, content)` is the edit that it makes.
 *
 * Refused text and Escape both take the store back to where it was before the typing began, so the valid start of a
 * slip such as `4..20` leaves no trace. Call the result's `sync` when the store has changed.
 */
export function entry(store, input, { text, parse, fault, changes }) {
  let gesture = {},
    shown,
    isTyping = false;

  function mark(message, isQuiet = false) {
    input.setCustomValidity(message || "");
    if (message && !isQuiet) setFieldError(input, message);
    else clearFieldError(input);
  }

  function showStored() {
    gesture = {};
    input.value = shown = text();
    mark("");
  }

  function edit(made) {
    isTyping = true;
    store.edit(made, gesture);
    [isTyping, shown] = [false, text()];
  }

  function read() {
    const value = parse(input.value.trim()),
      message = fault(value);
    mark(message, BEGUN.test(input.value));
    edit(message ? {} : (content) => changes(value, content));
  }

  function finish() {
    if (input.validity.valid) showStored();
    else mark(input.validationMessage);
  }

  function discard() {
    mark("");
    edit({});
    showStored();
  }

  input.toggleAttribute("data-entry", true);
  input.addEventListener("beforeinput", () => {
    if (input.selectionEnd - input.selectionStart === input.value.length && input.value) gesture = {};
  });
  input.addEventListener("input", read);
  for (const type of ["change", "blur"]) input.addEventListener(type, finish);
  input.addEventListener("discard", discard);
  input.addEventListener("keydown", ({ key }) => key === "Escape" && discard());

  return {
    sync: () => isTyping || text() === shown || showStored(),
    showStored,
    /** As if the user had typed `typed`. */
    type(typed) {
      input.value = typed;
      read();
    },
    /** Shows `typed` as refused, and leaves the store alone. */
    refuse(typed, message) {
      input.value = typed;
      mark(message);
    },
  };
}
