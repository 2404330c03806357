// Lists of rules, each a row of choices among the form's levels, attributes or items.
import { el, find, findAll } from "../dom.js";
import { changed } from "./form.js";

const optionsOf = new WeakMap();

/** `options()` gives pairs of a JSON value and its text. A chosen value that is no longer among them stays, for the server to name. */
export function pick(label, options, value) {
  const select = el("select", { "aria-label": label, onfocus: () => refresh(select) });
  optionsOf.set(select, options);
  refresh(select, value == null ? "" : JSON.stringify(value));
  return select;
}

function refresh(select, chosen = select.value) {
  const texts = new Map([
    ["", "Choose…"],
    ...optionsOf
      .get(select)()
      .map(([value, text]) => [JSON.stringify(value), text]),
  ]);
  if (!texts.has(chosen)) texts.set(chosen, [JSON.parse(chosen)].flat().join(": "));
  if (String([...texts.keys()]) !== String([...select.options].map((option) => option.value))) {
    select.replaceChildren(...[...texts].map(([value, text]) => el("option", { value }, text)));
  }
  select.value = chosen;
}

export function refreshPicks(root) {
  for (const select of findAll("select", root)) if (optionsOf.has(select)) refresh(select);
}

/** Each choice in turn, or null where none is made. */
export const choicesIn = (root) => findAll("select", root).map((select) => JSON.parse(select.value || "null"));
export const picked = (root) => choicesIn(root).filter((value) => value !== null);

export function removeButton(target) {
  const remove = () => {
    target().remove();
    changed();
  };
  return el("button", { type: "button", class: "quiet small", onclick: remove }, "Remove");
}

/** The list with this id, and its "add-" button. With `grows`, a row can take more than two choices. */
export function pickList(id, { label, joiner, options, grows }) {
  const box = find(`#${id}`);

  function add(values = []) {
    const choices = el("span", { class: "row" });
    const extend = (value) => choices.append(...(choices.firstChild ? [joiner] : []), pick(label, options, value));
    Array.from({ length: Math.max(values.length, 2) }, (_, at) => extend(values[at]));
    const more = grows && el("button", { type: "button", class: "quiet small", onclick: () => extend() }, `${joiner}…`);
    const row = el(
      "div",
      { class: "row picks" },
      choices,
      more,
      removeButton(() => row),
    );
    box.append(row);
    return row;
  }

  find(`#add-${id}`).addEventListener("click", () => find("select", add()).focus());
  return {
    read: () => [...box.children].map(picked).filter((values) => values.length),
    outline: () => [...box.children].map(choicesIn),
    fill(rows) {
      box.replaceChildren();
      rows.forEach(add);
      if (rows.length) box.closest("details")?.setAttribute("open", "");
    },
  };
}
