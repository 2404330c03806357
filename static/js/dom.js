// Building and finding elements. Children are added as text, never as markup.

export const find = (selector, root = document) => root.querySelector(selector);
export const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

/** `el("button", { class: "primary", onclick: save }, "Save")`. False and null attributes and children are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child !== false && child != null));
  return element;
}

/** The value that the template passed to the `data` macro. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

export function download(url, filename) {
  el("a", { href: url, download: filename }).click();
}

export const option = (value, text = value) => el("option", { value }, text);

// A page lives on while the next one loads. If it goes anywhere meanwhile, that cancels what the user asked for.
// No event says that they stayed, as after a download, so their next action or the time tells.
const LEAVING_MILLISECONDS = 20_000;
let stayed = Promise.resolve();
addEventListener("beforeunload", () => {
  stayed = new Promise((resolve) => {
    setTimeout(resolve, LEAVING_MILLISECONDS);
    for (const type of ["pointerdown", "keydown", "pageshow"]) addEventListener(type, resolve, { once: true });
  });
});

/** Opens `url`, or else reloads. It resolves only if the user comes back, so a form that awaits it stays busy. */
export async function goTo(url) {
  await stayed;
  if (url) location.assign(url);
  else location.reload();
  await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

export function downloadBlob(blob, name) {
  const url = URL.createObjectURL(blob);
  download(url, name);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
