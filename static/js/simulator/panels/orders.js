// Whole orders: their sizes, the likeliest ones, pairs, and the chance of at least one of a set.
import { chart } from "../../chart.js";
import { el, find } from "../../dom.js";
import { barOptions, sourceMarks } from "../charts.js";
import { ask, format, state, styles } from "../context.js";
import { picker } from "../editors/picker.js";
import { itemNamed } from "../editors/prices.js";
import { changeCell, figureTable, interval, moved, valueCell } from "../figures.js";
import { lazyPanel } from "./panel.js";

const LISTED = 8,
  RARE = 0.002;
const plot = chart(find("#size-chart"));
const chosenSet = () => state.view.set.filter((name) => itemNamed.has(name));

const table = (heading, entries, between) =>
  entries.length
    ? figureTable(
        heading,
        [heading, "Customers", "Change"],
        entries.map(({ items, share }) =>
          el(
            "tr",
            {},
            el("th", { scope: "row" }, items.join(between)),
            valueCell(share, styles.share),
            changeCell(share, styles.share),
          ),
        ),
      )
    : "";

function draw({ sizes, baskets, pairs, at_least_one, source }) {
  const label = (size) =>
    size ? `${size}${size === sizes.length - 1 ? "+" : ""} item${size > 1 ? "s" : ""}` : "Nothing";
  const bars = sizes.slice(0, sizes.findLastIndex(({ value }) => value >= RARE) + 1).map((share, size) => ({
    label: label(size),
    value: share.value,
    range: [share.lower, share.upper],
    note: interval(share, styles.share),
    colour: size ? "series-1" : "series-2",
    text:
      format.percent(share.value) + (moved(share, styles.share) ? ` (${format.barePoints(share.change, true)})` : ""),
  }));
  find("#order-tables").replaceChildren(
    table("Likeliest orders", baskets, " + "),
    table("Bought together", pairs, " + "),
  );
  find("#set-answer").replaceChildren(table("At least one of", at_least_one, " or "));
  return plot.draw(() => barOptions(`Order size${sourceMarks(source)}`, bars, format.wholePercent));
}

const set = picker({ label: "Add an item to the set", names: [], onChange: (names) => state.look({ set: names }) });
find("#set-picker").append(set.element);
state.listen(() => set.show(chosenSet()));
lazyPanel("orders", {
  question: () => ({ ...state.content, sets: chosenSet().length ? [chosenSet()] : [], count: LISTED }),
  ask: (question, options) => ask("/orders", question, options),
  show: draw,
});
