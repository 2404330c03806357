// What every part of the pick-one simulator shares: the fit's setup, the page's state and the number format.
import { api } from "../api.js";
import { el, pageData } from "../dom.js";
import { scenarioLibrary } from "../scenarios/library.js";
import { numberFormat } from "../simulator/format.js";
import { pageState } from "../simulator/history.js";

export const setup = pageData("setup");
export const format = numberFormat(setup);
export const fitUrl = `/api/v1/fits/${setup.fit_id}`;
export const ask = (path, body) => api("POST", `${fitUrl}/market${path}`, body);
export const price = setup.attributes.find((each) => each.is_price);

export const state = pageState({
  content: { ...setup.example, base: null, base_name: "", rule: "draws", segment: {}, customers: 1000 },
  view: {
    scenario: null,
    tab: "shares",
    product: "",
    measure: "share",
    split: "",
    objective: "",
    keep: [],
    compared: null,
  },
});

export const lineupOf = ({ products, level_costs, none }) => ({ products, level_costs, none });

export const asBase = (content, name) => ({ base: lineupOf(content), base_name: name });
export const library = scenarioLibrary(state, setup, asBase);

/** The product that sensitivity and search vary. */
export function variedProduct() {
  const { products } = state.content;
  return products.find((each) => each.name === state.view.product) ?? products.find((each) => each.ours) ?? products[0];
}

export const changeProduct = (index, changes, source, more = {}) =>
  state.edit(
    { products: state.content.products.with(index, { ...state.content.products[index], ...changes }), ...more },
    source,
  );

/** The tested option that these attributes have, if any. */
export const optionIn = (decision, attributes) =>
  decision.options.find((option) =>
    Object.entries(option.attributes).every(
      ([name, value]) => (attributes[name] ?? (value === 0 ? 0 : null)) === value,
    ),
  );

export const amountText = (decision, amount) => (decision.is_price ? format.price : format.plain)(amount);

/** What a product has for one decision, in words. */
export function choiceText(decision, attributes) {
  const amount = attributes[decision.name];
  return decision.continuous && typeof amount === "number"
    ? amountText(decision, amount)
    : (optionIn(decision, attributes)?.label ?? "–");
}

/** Ties a <select> to the product that varies. */
export function productSelect(select) {
  select.addEventListener("change", () => state.look({ product: select.value }));
  state.listen(({ content }) =>
    select.replaceChildren(
      ...content.products.map(({ name }) =>
        el("option", { value: name, selected: name === variedProduct().name }, name),
      ),
    ),
  );
}
