// The survey's own words, names, pictures and prices.
import { el, pageData } from "../dom.js";

export const content = pageData("content");
const { language, currency } = content;

/** `say("progress", { task: 1, tasks: 9 })` */
export const say = (key, values = {}) =>
  content.words[key].replace(/\{(\w+)\}/g, (mark, name) => (Object.hasOwn(values, name) ? values[name] : mark));

/** A subject is a kind and a name, such as "item", "Latte" or "level", "Brand", "Acme". */
const keyOf = (subject) => subject.join(": ");
export const label = (...subject) => content.captions[keyOf(subject)]?.label ?? subject.at(-1);
export const description = (...subject) => content.captions[keyOf(subject)]?.description;

/** The name beside it says what it shows. */
export function picture(...subject) {
  const src = content.pictures[keyOf(subject)];
  return src && el("img", { src, alt: "" });
}

/** Names of items or sections, joined by "and" or, as a "disjunction", by "or". */
export function listed(names, type = "conjunction") {
  const isItem = (name) => content.rules.items.some(({ item }) => item === name);
  const labels = names.map((name) => label(isItem(name) ? "item" : "section", name));
  return new Intl.ListFormat(language, { type }).format(labels);
}

const usual = new Intl.NumberFormat(language, { style: "currency", currency });
const fine = new Intl.NumberFormat(language, { style: "currency", currency, maximumFractionDigits: 6 });
/** A price keeps all its digits, and a sum is rounded. */
export const price = fine.format;
export const money = usual.format;
export const percent = (value) =>
  new Intl.NumberFormat(language, { style: "percent", maximumFractionDigits: 2 }).format(value / 100);

export const paragraphs = (text) =>
  text
    .split(/\n\s*\n/)
    .filter(Boolean)
    .map((each) => el("p", { class: "prose" }, each));
