// A menu task.
import { el } from "../dom.js";
import { Order } from "./order.js";
import { content, description, label, listed, money, percent, picture, price, say } from "./wording.js";

const note = (text, id) => text && el("span", { class: "note", id }, text);

function itemNotes({ item, features }, rules) {
  const values = Object.entries(features).map(
    ([name, value]) => `${label("feature", name)}: ${label("value", name, value)}`,
  );
  const ruleOf = (word, names, type) => names.length > 0 && note(say(word, { items: listed(names, type) }));
  return [
    note(description("item", item)),
    values.length > 0 &&
      el(
        "span",
        { class: "features" },
        values.map((text) => el("span", {}, text, " ")),
      ),
    ruleOf("bundle", rules.bundle_of),
    ruleOf("requires", rules.requires, "disjunction"),
    ruleOf("excludes", rules.excludes, "disjunction"),
  ];
}

/** `change(item, quantity)` hears what the respondent wants, and `show()` draws what the order then holds. */
function itemRow(offer, order, change, id) {
  const { item } = offer,
    rules = order.items.get(item),
    name = label("item", item);
  const box = el("input", {
    type: "checkbox",
    "aria-labelledby": `${id}-name ${id}-price`,
    "aria-describedby": `${id}-notes`,
    onchange: () => change(item, Number(box.checked)),
  });
  const step = (word, by, sign) => {
    const onclick = () => change(item, Math.max(0, Math.min(order.count(item) + by, rules.most)));
    return el("button", { type: "button", "aria-label": say(word, { item: name }), onclick }, sign);
  };
  const [fewer, count, more] = [step("fewer", -1, "−"), el("output", { "aria-label": name }), step("more", 1, "+")];
  const heading = el(
    "span",
    { class: "line" },
    el("span", { class: "name", id: `${id}-name` }, name),
    el("span", { class: "price", id: `${id}-price` }, rules.requires.length ? "+" : "", price(offer.price)),
  );
  const text = el("span", { class: "text" }, heading, el("span", { id: `${id}-notes` }, itemNotes(offer, rules)));
  const element = el(
    "div",
    { class: rules.requires.length ? "item extra" : "item" },
    el("label", {}, box, text, picture("item", item)),
    rules.most > 1 && el("div", { class: "stepper" }, fewer, count, more),
  );
  function show() {
    const held = order.count(item);
    box.checked = held > 0;
    box.disabled = !order.allows(item);
    if (count.value !== String(held)) count.value = held;
    // Not `disabled`, which would drop the keyboard's focus at the last step.
    fewer.ariaDisabled = held === 0;
    more.ariaDisabled = box.disabled || held === rules.most;
  }
  return { element, show, section: offer.section };
}

function limitText(order, section) {
  const limit = order.rules.sections.find((each) => each.section === section);
  const [least, most] = limit ? [order.minimumOf(limit), limit.maximum] : [];
  if (least && least === most) return say("exactly", { count: least });
  const parts = [least && say("at_least", { count: least }), most && say("at_most", { count: most })];
  return parts.filter(Boolean).join(" · ");
}

function discountLine({ discount }) {
  const saving = discount.percent ? percent(discount.percent) : money(discount.amount);
  const items = discount.items.length ? listed(discount.items, "disjunction") : say("any_item");
  const terms = { count: discount.at_least, items, saving, off: listed(discount.off) };
  const text = description("discount", discount.name) ?? say(discount.off.length ? "discount_on" : "discount", terms);
  return el("li", {}, el("strong", {}, label("discount", discount.name)), " ", text);
}

/** `tell(text)` shows a remark. `read()` gives the answer, or else a `fault` and the `field` that has it. */
export function menuTask({ offers }, tell) {
  const order = new Order(content.rules, offers);
  const rows = offers.map((offer, at) => itemRow(offer, order, change, `item-${at}`));
  const sections = new Map();
  for (const name of new Set(offers.map(({ section }) => section))) {
    const legend = el("legend", {}, el("h2", {}, label("section", name)), note(limitText(order, name)));
    const own = rows.filter(({ section }) => section === name).map(({ element }) => element);
    sections.set(name, el("fieldset", { class: "section" }, legend, note(description("section", name)), own));
  }
  const nothing = el("input", { type: "checkbox", onchange: orderNothing });
  const discounts = new Map(content.rules.discounts.map((each) => [each, discountLine(each)]));
  const total = el("p", { class: "total", role: "status" });

  function show() {
    for (const row of rows) row.show();
    for (const [discount, line] of discounts) line.classList.toggle("earned", order.earns(discount));
    const [full, paid] = [order.fullPrice, order.total].map(money);
    const before = full === paid ? [] : [el("s", { "aria-hidden": "true" }, full), " "];
    total.replaceChildren(el("span", {}, say("total")), " ", ...before, el("strong", {}, paid));
  }

  function change(item, quantity) {
    if (!order.allows(item)) return;
    const removed = order.set(item, quantity);
    if (quantity) nothing.checked = false;
    tell(removed.length ? say("removed", { items: listed(removed) }) : "");
    show();
  }

  function orderNothing() {
    order.quantities.clear();
    tell("");
    show();
  }

  function read() {
    const short = order.shortSection;
    if (short) {
      const fault = `${label("section", short.section)}: ${limitText(order, short.section)}`;
      return { fault, field: sections.get(short.section).querySelector("input:enabled") };
    }
    if (!order.quantities.size && !nothing.checked) return { fault: say("unanswered"), field: nothing };
    return { answer: { order: Object.fromEntries(order.quantities) } };
  }

  show();
  const body = [
    discounts.size > 0 && el("ul", { class: "discounts" }, [...discounts.values()]),
    el("div", { class: "menu" }, [...sections.values()]),
    !order.shortSection && el("label", { class: "option" }, nothing, say("nothing")),
  ];
  return { question: say("order_question"), body, total, read };
}
