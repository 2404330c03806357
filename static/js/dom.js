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

/** Opens `url`, or else reloads. It resolves only if the user comes back, so a form that awaits it stays busy. */
export function goTo(url) {
  if (url) location.assign(url);
  else location.reload();
  return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

export function downloadBlob(blob, name) {
  const url = URL.createObjectURL(blob);
  download(url, name);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
