// Choosing several items, in order.
import { el } from "../dom.js";
import { items, sections } from "./context.js";
import { option } from "./panels.js";

export const itemOptions = (among = items, value = (item) => item.name) =>
  sections.flatMap((section) => {
    const own = among.filter((item) => item.section === section);
    return own.length
      ? el(
          "optgroup",
          { label: section },
          own.map((item) => option(value(item), item.name)),
        )
      : [];
  });

/** The chosen `names` as chips, joined by `between`, and a list to add from. `onChange` gets the new names. */
export function picker({ label, names, onChange, between = "", field }) {
  const box = el("div", { class: "picker field" });
  const select = el("select", { "aria-label": label, name: field });
  // A closed list changes with every arrow key, so the keyboard adds with Enter.
  let byKey = false;
  const add = () => select.value && change([...names, select.value]);
  select.addEventListener("keydown", (event) => {
    byKey = event.key !== "Enter";
    setTimeout(() => (byKey = false));
    if (byKey || !select.value) return;
    event.preventDefault();
    add();
  });
  select.addEventListener("change", () => byKey || add());

  function change(chosen) {
    onChange((names = chosen));
    draw();
    select.focus();
  }

  function draw() {
    const chip = (name) =>
      el(
        "button",
        {
          type: "button",
          class: "chip",
          "aria-label": `Remove ${name}`,
          onclick: () => change(names.filter((other) => other !== name)),
        },
        name,
        el("span", {}, "×"),
      );
    select.replaceChildren(
      option("", "Add an item…"),
      ...itemOptions(items.filter((item) => !names.includes(item.name))),
    );
    box.replaceChildren(
      el(
        "div",
        { class: "row" },
        names.flatMap((name) => [chip(name), between]),
        select,
      ),
    );
  }
  draw();
  return box;
}
