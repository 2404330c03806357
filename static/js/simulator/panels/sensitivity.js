// One product with each tested level in turn, while the rest of the market stays as it is.
import { chart } from "../../chart.js";
import { find, option } from "../../dom.js";
import { bandedLine, barOptions, changeBar, fitTo, levelLabel, sourceMarks } from "../charts.js";
import { ask, format, state } from "../context.js";
import { price, productSelect, variedProduct } from "../editors/lineup.js";
import { interval } from "../figures.js";
import { figureStyle } from "../measures.js";
import { lazyPanel, viewSelect } from "./panel.js";

const MEASURES = { share: "its share", ...(price && { revenue: "our revenue", profit: "our profit" }) };
const chosen = viewSelect(
  "measure",
  find("#vary-measure"),
  Object.entries(MEASURES).map(([key, text]) => option(key, text)),
);
const levelPlot = chart(find("#level-chart")),
  curvePlot = price && chart(find("#price-curve"));

function drawCurve(title, points, style) {
  const describe = ([{ dataIndex }]) =>
    `${format.price(points[dataIndex][0])}: ${style.value(points[dataIndex][1].value)}\n${interval(points[dataIndex][1], style)}`;
  return curvePlot.draw(() => ({
    title: { text: title },
    tooltip: { trigger: "axis", formatter: describe },
    xAxis: {
      type: "value",
      min: "dataMin",
      max: "dataMax",
      axisLabel: { formatter: (value) => format.money(value), hideOverlap: true },
    },
    yAxis: { type: "value", splitNumber: 3, axisLabel: { formatter: (value) => style.value(value) } },
    series: bandedLine(title, points, "series-1", { showSymbol: true }),
  }));
}

function draw({ product, attributes, source }, { measure: wanted }) {
  const figureOf = (level, measure) => (measure === "share" ? level.share : level.ours[measure]);
  const first = attributes[0].levels[0],
    measure = figureOf(first, wanted) ? wanted : "revenue";
  const style = figureStyle(measure, figureOf(first, measure), format),
    marks = sourceMarks(source);
  const subject = measure === wanted ? MEASURES[measure] : "our revenue (profit needs costs)";
  const known = attributes.flatMap(({ levels }) => levels).find((each) => each.current)?.cautions ?? [];
  const mark = ({ cautions }) => (cautions.some((text) => !known.includes(text)) ? " (untested)" : "");
  const bars = attributes.flatMap(({ name, levels }) =>
    levels
      .filter((each) => !each.current)
      .map((each) => changeBar(levelLabel(name, each.level) + mark(each), figureOf(each, measure), style)),
  );
  const prices = attributes.find(({ name }) => name === price?.name)?.levels.filter((each) => each.amount !== null);
  const box = fitTo(find("#level-chart"), bars);
  return Promise.all([
    levelPlot.draw(() =>
      barOptions(`Change in ${subject}${marks}`, bars, (value) => style.ends(value, true), box.clientWidth * 0.35),
    ),
    prices &&
      drawCurve(
        `${product}: ${subject} by price${marks}`,
        prices.map((each) => [each.amount, figureOf(each, measure)]),
        style,
      ),
  ]);
}

productSelect(find("#vary"));
lazyPanel("sensitivity", {
  question: () => ({ ...state.content, product: variedProduct().name, measure: chosen() }),
  ask: ({ measure, ...question }, options) => ask("/sensitivity", question, options),
  show: draw,
});
