// Where demand went: the items that gained and lost, and the customers who no longer order.
import { chart } from "../chart.js";
import { find } from "../dom.js";
import { barOptions } from "./charts.js";
import { format, styles, unitStyle } from "./context.js";
import { changeInterval, interval, moved } from "./figures.js";
import { listed } from "./format.js";

const MOST_BARS = 13;
const plot = chart(find("#demand-chart"));

function showBestSellers({ items }) {
  const bars = items.toSorted((a, b) => b.share.value - a.share.value).slice(0, MOST_BARS).map(({ item, share }) => ({
    label: item, value: share.value, text: format.percent(share.value), range: [share.lower, share.upper], note: interval(share, styles.share), colour: "series-1",
  }));
  find("#demand-story").textContent = "Change a price or switch an item off, and this chart shows where its customers go.";
  return plot.draw(() => barOptions("Best sellers, by share of customers", bars, format.wholePercent));
}

function story({ movement, totals }, style) {
  const { units_lost: lost, units_gained: gained, orders_lost: orders, losers, gainers } = movement;
  const most = (names) => (names.length > 2 ? `, most of all ${listed(names.slice(0, 2))}` : `: ${listed(names)}`);
  return [
    losers.length > 0 && `Some items sell ${style.value(lost)} fewer${most(losers)}.`,
    gainers.length > 0 && `${losers.length ? "Others" : "Some items"} sell ${style.value(gained)} more${most(gainers)}.`,
    moved(totals.orders, style) && `${style.value(Math.abs(orders))} ${orders > 0 ? "more" : "fewer"} customers order nothing.`,
  ].filter(Boolean).join(" ");
}

export function showDemand(forecast) {
  const style = unitStyle();
  const changed = forecast.items.filter(({ units }) => units.change).sort((a, b) => Math.abs(b.units.change) - Math.abs(a.units.change));
  if (!changed.length) return showBestSellers(forecast);
  const bar = (label, value, figure, colour = value > 0 ? "gain" : "loss") => ({
    label, value, colour, text: style.change(value, true), range: figure && [figure.change_lower, figure.change_upper], note: figure && changeInterval(figure, style),
  });
  const named = changed.slice(0, MOST_BARS - 2).sort((a, b) => b.units.change - a.units.change), rest = changed.slice(named.length);
  const { change, change_lower, change_upper } = forecast.totals.orders;
  const bars = [
    ...named.map(({ item, units }) => bar(item, units.change, units)),
    ...(rest.length ? [bar(`${rest.length} more, together`, rest.reduce((sum, { units }) => sum + units.change, 0), null, "series-8")] : []),
    bar("Lost orders", -change, { change_lower: -change_upper, change_upper: -change_lower }, "series-2"),
  ];
  find("#demand-story").textContent = story(forecast, style);
  const title = `Change in units sold${forecast.source.calibrated ? " (calibrated)" : ""}`;
  return plot.draw(() => barOptions(title, bars, format.plain));
}
