// Bundles that were not surveyed: their rows at the top of the menu, and the dialog that builds one.
import { refusal } from "../../api.js";
import { el, find } from "../../dom.js";
import { entry } from "../../entry.js";
import { own } from "../../store.js";
import { bundleStory, newBundles } from "../bundles.js";
import { format, state } from "../context.js";
import { editDialog } from "../dialogs.js";
import { changeParts, groupRow, interval } from "../figures.js";
import { onForecast } from "../forecast.js";
import { itemStyle } from "../measures.js";
import { picker } from "./picker.js";
import { amountFault, itemNamed, priceOf, setPrices, withPrices } from "./prices.js";

const body = find("#new-bundles"),
  heading = groupRow("New bundles", 4);
let rows = new Map(),
  forecast,
  // The name of the bundle that the dialog changes, if it is not making one.
  edited,
  parts;

const bundleNamed = (name) => new Map(newBundles(state.content.prices)).get(name);
const partsPrice = (names) =>
  names.map((name) => itemNamed.get(name)).reduce((sum, item) => sum + (priceOf(item) ?? item.base_price), 0);

function bundleRow(name) {
  let lastPrice = partsPrice(bundleNamed(name).bundle_of);
  const toggle = el("input", {
    type: "checkbox",
    role: "switch",
    "aria-label": `${name} is on the menu`,
    onchange: () => setPrices([[name, toggle.checked ? lastPrice : null]]),
  });
  const input = el("input", {
    class: "price",
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": `Price of ${name}`,
  });
  const field = entry(state, input, {
    text: () => format.amount(bundleNamed(name)?.price ?? lastPrice),
    parse: format.parse,
    fault: amountFault,
    changes: (price, { prices }) => ({ prices: withPrices([[name, price]], prices) }),
  });
  const edit = el(
    "button",
    {
      type: "button",
      class: "quiet small",
      "data-open": "bundle-dialog",
      "data-bundle": name,
      "aria-label": `Edit ${name}`,
    },
    "Edit",
  );
  const untested = el(
    "span",
    { class: "badge warn", title: "No such discount was tested", hidden: true },
    "Extrapolated",
  );
  const [made, story] = [el("small"), el("td", { class: "terms small" })];
  const [result, change] = [el("td", { class: "num result" }), el("td", { class: "num difference" })];
  const element = el(
    "tr",
    { "data-item": name },
    el("td", { class: "switch" }, toggle),
    el(
      "th",
      { scope: "row" },
      el("span", {}, name),
      " ",
      el("span", { class: "badge" }, "Inferred"),
      " ",
      untested,
      made,
    ),
    el("td", { class: "pricing" }, el("div", {}, input, edit)),
    result,
    change,
    story,
  );

  function show({ price, bundle_of }) {
    const isOn = price !== null;
    lastPrice = price ?? lastPrice;
    if (isOn) field.sync();
    else field.showStored();
    [toggle.checked, input.disabled] = [isOn, !isOn];
    element.classList.toggle("off", !isOn);
    const joined = bundle_of.join(" + ");
    made.textContent = `${joined === name ? "" : `${joined}, `}${format.price(partsPrice(bundle_of))} singly`;
    const found = forecast?.items.find((each) => each.item === name);
    if (!found) return;
    const figure = found[state.view.measure],
      style = itemStyle(state.view.measure, forecast, format),
      effect = forecast.new_bundles.find((each) => each.item === name);
    untested.hidden = !found.extrapolated;
    result.replaceChildren(
      el("span", { class: "value" }, figure ? style.value(figure.value) : "No cost"),
      el("small", {}, figure?.value ? interval(figure, style) : ""),
    );
    change.replaceChildren(...(figure ? changeParts(figure, style) : []));
    story.textContent = effect ? bundleStory(effect, format) : "";
  }
  return { element, show };
}

function draw() {
  const bundles = newBundles(state.content.prices),
    isSame = bundles.length === rows.size && bundles.every(([name]) => rows.has(name));
  if (!isSame) {
    rows = new Map(bundles.map(([name]) => [name, rows.get(name) ?? bundleRow(name)]));
    body.replaceChildren(...(rows.size ? [heading] : []), ...[...rows.values()].map((row) => row.element));
  }
  for (const [name, bundle] of bundles) rows.get(name).show(bundle);
}

state.listen(draw);
onForecast((answer) => {
  forecast = answer;
  draw();
});

function choose(names) {
  parts = names;
  find("#parts-price").textContent = parts.length ? `Singly they cost ${format.price(partsPrice(parts))}.` : "";
}
const partsPicker = picker({ label: "Add a part", names: [], between: "+", field: "bundle_of", onChange: choose });
find("#parts-price").before(partsPicker.element);

const others = () => Object.fromEntries(Object.entries(state.content.prices).filter(([name]) => name !== edited));

editDialog("bundle-dialog", {
  fill(form, opener) {
    edited = opener.dataset.bundle;
    const { price, cost, bundle_of = [] } = bundleNamed(edited) ?? {};
    const text = (amount) => (typeof amount === "number" ? format.amount(amount) : "");
    for (const [key, value] of Object.entries({ name: edited ?? "", price: text(price), cost: text(cost) }))
      form.elements[key].value = value;
    find("[value=clear]", form).hidden = edited === undefined;
    partsPicker.show(bundle_of);
    choose(bundle_of);
  },
  read({ name: typedName = "", price = "", cost = "" }) {
    const name = typedName.trim() || parts.join(" + "),
      amounts = { price: format.parse(price), ...(cost.trim() && { cost: format.parse(cost) }) };
    const isTaken = itemNamed.has(name) || own(others(), name) !== undefined;
    const problems = [
      { field: "bundle_of", message: parts.length < 2 && "Add two parts or more." },
      { field: "name", message: isTaken && "That is on the menu already. Choose another name." },
      ...Object.entries(amounts).map(([field, amount]) => ({ field, message: amountFault(amount) })),
    ].filter(({ message }) => message);
    if (problems.length) throw refusal(problems);
    return { prices: { ...others(), [name]: { ...amounts, bundle_of: parts } } };
  },
  cleared: () => ({ prices: others() }),
});
