// Where demand went: the items that gained and lost, and the customers who no longer order.
import { chart } from "../../chart.js";
import { find } from "../../dom.js";
import { barOptions, sourceMarks } from "../charts.js";
import { changeInterval, interval, moved } from "../figures.js";
import { listed } from "../format.js";
import { itemStyle } from "../measures.js";

const MOST_BARS = 13;

function bestSellers(forecast, format) {
  const style = itemStyle("share", forecast, format);
  const bars = forecast.items
    .toSorted((a, b) => b.share.value - a.share.value)
    .slice(0, MOST_BARS)
    .map(({ item, share }) => ({
      label: item,
      value: share.value,
      text: format.percent(share.value),
      range: [share.lower, share.upper],
      note: interval(share, style),
      colour: "series-1",
    }));
  return barOptions(`Best sellers, by share of customers${sourceMarks(forecast.source)}`, bars, format.wholePercent);
}

function changes(forecast, changed, format) {
  const style = itemStyle("units", forecast, format);
  const bar = (label, value, figure, colour = value > 0 ? "gain" : "loss") => ({
    label,
    value,
    colour,
    text: style.change(value, true),
    range: figure && [figure.change_lower, figure.change_upper],
    note: figure && changeInterval(figure, style),
  });
  const named = changed.slice(0, MOST_BARS - 2).sort((a, b) => b.units.change - a.units.change),
    rest = changed.slice(named.length);
  const { change, change_lower, change_upper } = forecast.totals.orders;
  const bars = [
    ...named.map(({ item, units }) => bar(item, units.change, units)),
    ...(rest.length
      ? [
          bar(
            `The other ${rest.length}`,
            rest.reduce((sum, { units }) => sum + units.change, 0),
            null,
            "series-8",
          ),
        ]
      : []),
    bar("Lost orders", -change, { change_lower: -change_upper, change_upper: -change_lower }, "series-2"),
  ];
  return barOptions(`Change in units sold${sourceMarks(forecast.source)}`, bars, format.plain);
}

function story(forecast, format) {
  const { units_lost: lost, units_gained: gained, orders_lost: orders, losers, gainers } = forecast.movement;
  const about = (amount) => (amount >= 2 ? format.count : format.tenths)(amount);
  const who = (names) => (names.length > 2 ? `, led by ${listed(names.slice(0, 2))}` : ` at ${listed(names)}`);
  const lostOrders =
    orders > 0 ? `${about(orders)} more customers order nothing.` : `${about(-orders)} more customers place an order.`;
  return [
    losers.length > 0 && `${about(lost)} sales are lost${who(losers)}.`,
    gainers.length > 0 && `${about(gained)} ${losers.length ? "" : "sales "}are won${who(gainers)}.`,
    moved(forecast.totals.orders, itemStyle("units", forecast, format)) && lostOrders,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Gives the function that draws a forecast. While nothing has changed, it shows the best sellers under a hint. */
export function demandChart() {
  const plot = chart(find("#demand-chart")),
    text = find("#demand-story"),
    hint = text.textContent;
  return (forecast, format) => {
    const changed = forecast.items
      .filter(({ units }) => units.change)
      .sort((a, b) => Math.abs(b.units.change) - Math.abs(a.units.change));
    text.textContent = changed.length ? story(forecast, format) : hint;
    return plot.draw(() => (changed.length ? changes(forecast, changed, format) : bestSellers(forecast, format)));
  };
}
