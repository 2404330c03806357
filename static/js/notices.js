// Brief messages and yes-or-no questions.
import { el, find } from "./dom.js";

const TOAST_MILLISECONDS = 6000;

/** `tone` is info, good, warn or bad. */
export function toast(message, tone = "good") {
  const notice = el("div", { class: `notice ${tone}` }, message);
  find(".toasts").append(notice);
  setTimeout(() => notice.remove(), TOAST_MILLISECONDS);
}

/** Resolves to whether the user chose `action`. */
export function confirmed(question, action = "Continue") {
  const buttons = [el("button", { value: "" }, "Cancel"), el("button", { value: "yes", class: "primary" }, action)];
  const form = el(
    "form",
    { method: "dialog", class: "stack" },
    el("p", {}, question),
    el("div", { class: "actions" }, buttons),
  );
  const dialog = el("dialog", { "aria-label": action }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
