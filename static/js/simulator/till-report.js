// What a till's sales showed: the scales of the price response, the back-test, and the notes on the file.
import { chart, colour } from "../chart.js";
import { el, find } from "../dom.js";
import { format } from "./context.js";
import { counted } from "./format.js";

let plot;

/** 1, 2, 5, 10, 20 and so on, from `min` to `max`. */
function roundNumbers(min, max) {
  const powers = Array.from({ length: Math.ceil(Math.log10(max)) }, (_, power) => 10 ** power);
  return powers.flatMap((power) => [power, 2 * power, 5 * power]).filter((each) => each >= min && each <= max);
}

function backTestOptions({ points }) {
  const sold = points.filter(({ actual }) => actual > 0);
  const units = sold.flatMap(({ actual, before, after }) => [actual, before, after]).filter((each) => each > 0);
  const [min, max] = [Math.max(Math.min(...units) / 1.2, 0.5), Math.max(...units) * 1.2];
  const customValues = roundNumbers(min, max);
  const axis = (name, nameGap) => ({
    type: "log",
    name,
    nameGap,
    nameLocation: "middle",
    min,
    max,
    axisLabel: { customValues, formatter: (value) => format.count(value), hideOverlap: true },
    axisTick: { customValues },
  });
  const series = (name, key, tone, symbol) => ({
    name,
    type: "scatter",
    symbol,
    symbolSize: 7,
    color: colour(tone),
    data: sold.map((point) => [point.actual, Math.max(point[key], min)]),
  });
  const describe = ({ dataIndex }) => {
    const { item, period, actual, before, after } = sold[dataIndex];
    return `${item}, ${period}\nActual ${format.count(actual)}, before ${format.count(before)}, after ${format.count(after)}`;
  };
  const diagonal = [min, max].map((end) => [end, end]);
  return {
    legend: { right: 90 },
    tooltip: { formatter: describe },
    xAxis: axis("Actual units", 26),
    yAxis: axis("Forecast units", 52),
    series: [
      { type: "line", data: diagonal, symbol: "none", silent: true, color: colour("line-strong") },
      series("Before calibration", "before", "series-2", "triangle"),
      series("After calibration", "after", "series-1", "circle"),
    ],
  };
}

const scaleText = ({ scale, lower, upper }) =>
  `${format.decimal(scale)} times the survey’s (${format.decimal(lower)} to ${format.decimal(upper)})`;

function backTestText(test) {
  if (!test) return "There is no back-test, which needs sales from four periods or more.";
  const errors = `${format.percent(test.error_before)} before calibration, and ${format.percent(test.error_after)} after`;
  return `Back-test: in the last ${counted(test.periods.length, "period")}, left out of the learning, units were off by ${errors}. Each point is one item in one period.`;
}

export function showReport({ name, label, report: { scales, back_test, notes } }) {
  const [overall, ...parts] = scales;
  const list = (texts) => el("ul", {}, ...texts.map((text) => el("li", {}, text)));
  find("#till-report-dialog-title").textContent = name;
  find("#till-summary").replaceChildren(
    el("p", {}, el("strong", {}, `${label}. `), overall && `The response to prices is ${scaleText(overall)}.`),
    el("p", {}, backTestText(back_test)),
  );
  find("#till-details").replaceChildren(list([...parts.map((each) => `${each.of}: ${scaleText(each)}.`), ...notes]));
  find("#back-test").hidden = !back_test;
  find("#till-report-dialog").showModal();
  plot ??= chart(find("#back-test"));
  if (back_test) plot.draw(() => backTestOptions(back_test));
}
