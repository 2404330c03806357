// Reading and changing the competing products in the store.
import { option } from "../../dom.js";
import { format, setup, state } from "../context.js";

export const NOTHING_LEFT = "At least one product must stay on the market.";
export const price = setup.attributes.find((each) => each.is_price);
export const productAt = (index) => state.content.products[index];

/** The product that sensitivity and search vary. */
export function variedProduct() {
  const { products } = state.content;
  return products.find((each) => each.name === state.view.product) ?? products.find((each) => each.ours) ?? products[0];
}

// Each of these gives an edit of the content.

export const withProduct = ({ products }, index, changes) => ({
  products: products.with(index, { ...products[index], ...changes }),
});

export const withAttributes = (content, index, changes) =>
  withProduct(content, index, { attributes: { ...content.products[index].attributes, ...changes } });

/** Products are matched by name, so the base and the known sales follow, unless they have another of the new name. */
export function renamed(content, index, name) {
  const { base, calibration } = content,
    old = content.products[index].name;
  const follow = (each) => (each === old ? name : each);
  const follows = (lineup) =>
    lineup?.products.every((each) => each.name === old || each.name.toLowerCase() !== name.toLowerCase());
  const inLineup = (lineup) => ({
    ...lineup,
    products: lineup.products.map((each) => ({ ...each, name: follow(each.name) })),
  });
  const inSales = (sales) => Object.fromEntries(Object.entries(sales).map(([each, amount]) => [follow(each), amount]));
  return {
    ...withProduct(content, index, { name }),
    ...(follows(base) && { base: inLineup(base) }),
    ...(follows(calibration?.lineup) && {
      calibration: { ...calibration, lineup: inLineup(calibration.lineup), sales: inSales(calibration.sales) },
    }),
  };
}

/** The tested option that these attributes have, if any. */
export const optionIn = (decision, attributes) =>
  decision.options.find((option) =>
    Object.entries(option.attributes).every(
      ([name, value]) => (attributes[name] ?? (value === 0 ? 0 : null)) === value,
    ),
  );

const amountText = (decision, amount) => (decision.is_price ? format.price : format.plain)(amount);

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
  state.listen(({ content }) => {
    select.replaceChildren(...content.products.map(({ name }) => option(name)));
    select.value = variedProduct().name;
  });
}
