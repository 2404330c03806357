// The own- and cross-price elasticities as a heat map.
import { chart, colour } from "../../chart.js";
import { find, option } from "../../dom.js";
import { sourceMarks } from "../charts.js";
import { ask, format, state } from "../context.js";
import { items, sections, setting } from "../editors/prices.js";
import { lazyPanel, viewSelect } from "./panel.js";

// A larger menu opens on its first section, since the whole matrix takes one forecast for each item.
const MOST_ITEMS_AT_FIRST = 100;
const plot = chart(find("#heat-map"));
const choices = [option("all", "Every item"), ...sections.map((section) => option(`section:${section}`, section))];
const chosen = viewSelect(
  "heat",
  find("#heat-of"),
  items.length > MOST_ITEMS_AT_FIRST ? [...choices.slice(1), choices[0]] : choices,
);

// Own effects are many times the cross effects, which a straight scale would leave blank.
const shade = (value) => Math.sign(value) * Math.sqrt(Math.abs(value));

function draw({ priced, items: shared, values, lower, upper, source }) {
  const cells = values.flatMap((row, y) => row.map((value, x) => [x, y, shade(value)]));
  const deepest = cells.reduce((most, cell) => Math.max(most, Math.abs(cell[2])), 0.01);
  const axis = (data, more) => ({
    type: "category",
    data,
    axisLine: { show: false },
    axisLabel: { fontSize: 11, width: 96, overflow: "truncate", ...more },
  });
  const describe = ({ value: [x, y] }) =>
    `${priced[y]} costs 1% more:\n${shared[x]} ${format.thousandths(values[y][x], true)}%\n${format.thousandths(lower[y][x], true)} to ${format.thousandths(upper[y][x], true)}`;
  return plot.draw(() => ({
    title: { text: `Elasticities${sourceMarks(source)}` },
    grid: { left: 4, right: 4, top: 58, bottom: 4 },
    tooltip: { formatter: describe },
    xAxis: axis(shared, { rotate: 90 }),
    yAxis: { ...axis(priced), inverse: true },
    visualMap: {
      min: -deepest,
      max: deepest,
      orient: "horizontal",
      left: 0,
      top: 22,
      itemWidth: 10,
      itemHeight: 110,
      hoverLink: false,
      text: [`${format.tenths(deepest ** 2, true)}% sales`, `${format.tenths(-(deepest ** 2))}%`],
      inRange: { color: [colour("loss"), colour("surface"), colour("gain")] },
    },
    series: {
      type: "heatmap",
      data: cells,
      progressive: 0,
      itemStyle: { borderColor: colour("surface"), borderWidth: shared.length > 40 ? 0 : 1 },
    },
  }));
}

lazyPanel("elasticities", {
  question: () => ({
    ...setting(),
    prices: state.content.prices,
    section: chosen() === "all" ? null : chosen().slice("section:".length),
  }),
  ask: (question, options) => ask("/elasticities", question, options),
  show: draw,
});
