// Brief messages and yes-or-no questions.
import { ApiError, SIGNED_OUT } from "./api.js";
import { el, find } from "./dom.js";

const TOAST_MILLISECONDS = 6000;
const toasts = find(".toasts");

/** Popovers and dialogs lie above the page in the order in which they were shown. */
function raiseToasts() {
  toasts.hidePopover();
  toasts.showPopover();
}

document.addEventListener("toggle", ({ target }) => target.matches("dialog[open]") && raiseToasts(), true);

/** `tone` is info, good, warn or bad. */
export function toast(message, tone = "good") {
  const notice = el("div", { class: `notice ${tone}` }, message);
  toasts.append(notice);
  raiseToasts();
  setTimeout(() => notice.remove(), TOAST_MILLISECONDS);
}

/** A page whose address holds its work comes back whole. Any other stays open while the user signs in beside it. */
function signInLink() {
  const address = () =>
    `/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}${location.hash}`;
  const target = find("[data-kept-in-address]") ? null : "_blank";
  const link = el("a", { href: address(), target, onclick: () => link.setAttribute("href", address()) }, "Sign in");
  return link;
}

/** What to show for an ApiError, as the children of an element. */
export const errorParts = (error) =>
  error.status === SIGNED_OUT ? [error.message, " ", signInLink(), " to go on with your work."] : [error.message];

/** Shows an ApiError that belongs to no form. */
export function showFailure(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status !== SIGNED_OUT) return toast(error.message, "bad");
  // Nothing outside an open dialog can be clicked, not even a toast above it.
  const notice = el("div", { id: "signed-out", class: "notice bad form-error", role: "alert" }, errorParts(error));
  find("#signed-out")?.remove();
  (find("dialog[open] > .stack") ?? find("main")).prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
  addEventListener("focus", () => notice.remove(), { once: true });
}

/** Resolves to whether the user chose `action`. */
export function confirmed(question, action) {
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
