// Tabs within a page: buttons with role="tab" whose aria-controls name their panels.
import { findAll } from "./dom.js";

/** Returns a function that selects a tab by its panel's id. `onSelect` hears each selection. */
export function tabs(list, onSelect = () => {}) {
  const buttons = findAll("[role=tab]", list);
  const panelId = (button) => button.getAttribute("aria-controls");

  function select(id) {
    const chosen = buttons.find((button) => panelId(button) === id) ?? buttons[0];
    for (const button of buttons) {
      button.ariaSelected = String(button === chosen);
      button.tabIndex = button === chosen ? 0 : -1;
      document.getElementById(panelId(button)).hidden = button !== chosen;
    }
    onSelect(panelId(chosen));
  }

  buttons.forEach((button, index) => {
    button.addEventListener("click", () => select(panelId(button)));
    button.addEventListener("keydown", (event) => {
      const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (target === undefined) return;
      event.preventDefault();
      const next = buttons.at(target % buttons.length);
      next.focus();
      next.click();
    });
  });
  return select;
}
