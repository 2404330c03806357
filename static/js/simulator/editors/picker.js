// Choosing several items, in order.
import { el, option } from "../../dom.js";
import { same } from "../../store.js";
import { sections, shownItems } from "./prices.js";

export const itemOptions = (among = shownItems, value = (item) => item.name) =>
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
    setTimeout(() => {
      byKey = false;
    });
    if (byKey || !select.value) return;
    event.preventDefault();
    add();
  });
  select.addEventListener("change", () => byKey || add());

  function show(chosen) {
    if (same(chosen, names)) return;
    names = chosen;
    draw();
  }

  function change(chosen) {
    show(chosen);
    onChange(chosen);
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
      ...itemOptions(shownItems.filter((item) => !names.includes(item.name))),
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
  return { element: box, show };
}
