// Changing many prices at once: by a percentage or an amount, or from a spreadsheet.
import { refusal } from "../../api.js";
import { find, option } from "../../dom.js";
import { clearErrors, onSubmit } from "../../forms.js";
import { format, setup } from "../context.js";
import { pastedPrices, usePasted, visibleItems } from "./item-table.js";
import { amountFault, items, priceOf, sections, setPrices, toCoin } from "./prices.js";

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
  const isPercentage = unit === "percent" || by.includes("%"),
    size = (isPercentage ? format.parsePercent : format.parse)(by);
  if (Number.isNaN(size)) {
    const isMoney = !Number.isNaN(format.parse(by));
    throw refuse(
      isMoney
        ? `That is an amount. Enter a percentage, or choose ${setup.currency}.`
        : "Enter a number, such as 5 or −10.",
    );
  }
  const among = scope === "shown" ? visibleItems() : items.filter((item) => item.section === sections[scope]);
  // A rival's price moves only where nothing of ours is among the items.
  const areRivals = !among.some((item) => item.ours);
  const changes = among
    .filter((item) => priceOf(item) !== null && (item.ours || areRivals))
    .map((item) => {
      const price = isPercentage ? priceOf(item) * (1 + size / 100) : priceOf(item) + size;
      if (amountFault(toCoin(price)))
        throw refuse(`${item.name} would cost ${format.money(price)}. ${amountFault(price)}`);
      return [item.name, toCoin(price, coin)];
    });
  setPrices(changes);
  adjust.close();
});

find("[data-open=paste-dialog]").addEventListener("click", () => clearErrors(paste));
onSubmit(find("form", paste), ({ cells = "" }) => {
  const { prices, faults, note } = pastedPrices(cells, visibleItems());
  const all = [
    ...faults,
    ...prices.filter(({ fault }) => fault).map(({ item, cell, fault }) => `“${cell}” for ${item.name}: ${fault}`),
  ];
  if (all.length) throw refusal([{ field: "cells", message: all.slice(0, 5).join(" ") }]);
  usePasted({ prices, note });
  find("form", paste).reset();
  paste.close();
});
