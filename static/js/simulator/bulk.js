// Changing many prices at once: by a percentage or an amount, or from a spreadsheet.
import { find } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { amountFault, format, items, priceOf, sections, setPrices, setup, toCoin } from "./context.js";
import { refusal } from "./grid.js";
import { pastePrices, visibleItems } from "./menu.js";
import { option } from "./panels.js";

const adjust = find("#adjust-dialog"),
  adjustForm = find("form", adjust),
  paste = find("#paste-dialog");

adjustForm.elements.scope.append(...sections.map((section, index) => option(index, section)));
adjustForm.elements.coin.append(
  ...[1, 5, 10, 50].map((coins) => coins * setup.smallest_coin).map((coin) => option(coin, format.price(coin))),
);

document.addEventListener("click", ({ target }) => {
  const section = target.closest("[data-adjust]")?.dataset.adjust;
  if (section === undefined) return;
  clearErrors(adjustForm);
  adjustForm.elements.scope.value = section ? sections.indexOf(section) : "shown";
  adjust.showModal();
  adjustForm.elements.by.select();
  adjustForm.elements.by.focus();
});

onSubmit(adjustForm, ({ scope, by = "", unit, coin }) => {
  const refuse = (message) => refusal([{ field: "by", message }]);
  const size = format.parse(by.replace("%", "")),
    isPercentage = unit === "percent" || by.includes("%");
  if (Number.isNaN(size)) throw refuse("Enter a number, such as 5 or −10.");
  const among = scope === "shown" ? visibleItems() : items.filter((item) => item.section === sections[scope]);
  const changes = among
    .filter((item) => priceOf(item) !== null)
    .map((item) => {
      const price = isPercentage ? priceOf(item) * (1 + size / 100) : priceOf(item) + size;
      if (amountFault(toCoin(price)))
        throw refuse(`${item.name} would cost ${format.money(price)}. ${amountFault(price)}`);
      return [item.name, toCoin(price, coin)];
    });
  setPrices(changes);
  adjust.close();
});

onSubmit(find("form", paste), ({ cells = "" }) => {
  const faults = pastePrices(cells, visibleItems());
  if (faults.length) throw refusal([{ field: "cells", message: faults.slice(0, 5).join(" ") }]);
  find("form", paste).reset();
  paste.close();
});
