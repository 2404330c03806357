// One item of the menu: its switch, price, slider and results.
import { el } from "../../dom.js";
import { entry } from "../../entry.js";
import { toast } from "../../notices.js";
import { format, setup, state } from "../context.js";
import { changeParts, interval } from "../figures.js";
import {
  amountFault,
  isUntested,
  leavesNothing,
  NOTHING_LEFT,
  onOffer,
  priceIn,
  priceOf,
  setPrices,
  toCoin,
  withPrices,
} from "./prices.js";
import { featureFields } from "./terms.js";

const LARGE_STEP = 10;

/** Most rows barely change with one price, and leaving their text alone spares the browser most of its work. */
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** A round step of about 1% of the price. */
function stepOf(item) {
  const rough = Math.max(item.tested_range[1], item.base_price) / 100;
  const power = 10 ** Math.floor(Math.log10(rough || 1));
  return Math.max(setup.smallest_coin, rough >= 3 * power ? 5 * power : power);
}

/** The slider runs past each end of the tested range by half of it. */
function sliderFor(item, attributes) {
  const [lowest, highest] = item.tested_range,
    step = stepOf(item);
  const overhang = Math.max((highest - lowest) / 2, item.base_price / 20, 5 * step);
  const min = Math.max(0, toCoin(Math.min(lowest - overhang, item.base_price), step));
  const max = toCoin(Math.max(highest + overhang, item.base_price), step);
  const slider = el("input", { type: "range", min, max, step: "any", ...attributes });
  slider.style.setProperty("--from", `${(100 * (lowest - min)) / (max - min)}%`);
  slider.style.setProperty("--to", `${(100 * (highest - min)) / (max - min)}%`);
  return slider;
}

export function menuRow(item) {
  const { name } = item,
    step = stepOf(item);
  const tested = `Tested from ${item.tested_range.map(format.price).join(" to ")}`;
  let lastPrice = item.base_price,
    drag = {},
    drawnInputs;

  function onKey(event) {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const price = toCoin(priceOf(item) + direction * step * (event.shiftKey ? LARGE_STEP : 1), 1e-6);
    field.type(format.amount(Math.min(Math.max(price, 0), setup.highest_price)));
  }

  function onToggle() {
    const prices = withPrices([[name, toggle.checked ? lastPrice : null]]);
    if (!leavesNothing(prices)) return state.edit({ prices });
    toggle.checked = true;
    toast(NOTHING_LEFT, "warn");
  }

  function onSlide() {
    const base = priceIn(state.content.base, item),
      price = slider.valueAsNumber;
    setPrices([[name, base !== null && Math.abs(price - base) < step / 2 ? base : toCoin(price, step)]], drag);
  }

  const toggle = el("input", {
    type: "checkbox",
    role: "switch",
    "aria-label": `${name} is on the menu`,
    onchange: onToggle,
  });
  const input = el("input", {
    class: "price",
    name: `prices.${name}`,
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": `Price of ${name}`,
    onkeydown: onKey,
  });
  const field = entry(state, input, {
    text: () => (item.shown ? format.amount(priceOf(item) ?? lastPrice) : ""),
    parse: format.parse,
    fault: amountFault,
    changes: (price, { prices }) => ({ prices: withPrices([[name, price]], prices) }),
  });
  // The arrow keys of the price field do the slider's job, which saves a tab stop in every row.
  const slider = sliderFor(item, {
    "aria-label": `Slide the price of ${name}`,
    title: tested,
    tabindex: -1,
    oninput: onSlide,
    onchange: () => {
      drag = {};
    },
  });
  const was = el("small"),
    untested = el("span", { class: "badge warn", title: tested }, "Extrapolated");
  const value = el("span", { class: "value" }),
    range = el("small"),
    bar = el("span", { class: "bar" });
  const change = el("td", { class: "num difference" });
  const features = featureFields(item),
    isUpgrade = item.requires_any.length === 1,
    required = item.requires?.replaceAll("|", " or ");
  const element = el(
    "tr",
    { "data-item": name, class: isUpgrade && "upgrade" },
    el("td", { class: "switch" }, toggle),
    el(
      "th",
      { scope: "row" },
      el("span", {}, name),
      " ",
      !item.ours && el("span", { class: "badge" }, "Rival"),
      " ",
      untested,
      was,
    ),
    el("td", { class: "pricing" }, el("div", {}, input, slider)),
    el("td", { class: "num result" }, bar, value, range),
    change,
    features.length > 0 &&
      el(
        "td",
        { class: "terms" },
        features.map((each) => each.element),
      ),
  );

  return {
    item,
    element,
    input,
    field,

    showInputs() {
      const price = priceOf(item),
        base = priceIn(state.content.base, item),
        offered = onOffer(item);
      for (const each of features) each.show(offered);
      const isOutside = offered && (isUntested(item, price) || features.some((each) => each.isUntested()));
      const inputs = `${price} ${base} ${offered} ${isOutside}`;
      if (inputs === drawnInputs) return;
      drawnInputs = inputs;
      slider.value = lastPrice = price ?? lastPrice;
      if (offered) field.sync();
      else field.showStored();
      toggle.checked = offered;
      toggle.disabled = !item.shown || (!offered && price !== null);
      input.disabled = slider.disabled = !offered;
      untested.hidden = !isOutside;
      element.classList.toggle("off", !offered);
      element.classList.toggle("edited", price !== base);
      if (!item.shown) was.textContent = "No respondent saw it";
      else if (!offered) was.textContent = price === null ? "Off the menu" : `Off with ${required}`;
      else if (price === base) was.textContent = required ? `${isUpgrade ? "Adds to" : "Needs"} ${required}` : "";
      else if (base === null) was.textContent = "Not in the base";
      else
        was.textContent = `was ${format.price(base)}${base ? ` · ${format.wholePercent(price / base - 1, true)}` : ""}`;
    },

    showResult(figure, style, largest) {
      write(value, figure ? style.value(figure.value) : "No cost");
      write(range, figure?.value ? interval(figure, style) : "");
      bar.style.scale = `${(Math.max(figure?.value / largest, 0) || 0).toFixed(2)} 1`;
      const parts = figure ? changeParts(figure, style) : [];
      if (!parts.length || !parts.every((part, index) => part.isEqualNode(change.children[index] ?? null)))
        change.replaceChildren(...parts);
    },
  };
}
