// Values with their intervals, as bars in a table and as a chart.
import { colour } from "../chart.js";
import { el } from "../dom.js";

const ROW_PIXELS = 28;

/** A bar from 0 to the value, on a scale from `low` to `high`. `tone` is a CSS colour. */
export function span({ value, lower, upper }, low, high, tone) {
  const part = (name, from, to) => {
    const element = el("div", { class: name });
    element.style.setProperty("--from", (Math.min(from, to) - low) / (high - low || 1));
    element.style.setProperty("--to", (Math.max(from, to) - low) / (high - low || 1));
    return element;
  };
  const box = el("div", { class: "span", "aria-hidden": "true" }, part("fill", 0, value), part("whisker", lower, upper));
  box.style.setProperty("--tone", tone ?? `var(--${value < 0 ? "loss" : "gain"})`);
  return box;
}

/** Draws rows of `{ label, value, lower, upper, tone }` as bars with whiskers, and sizes the chart's box to them. */
export function drawBars(box, plot, rows, format, axisFormat = format) {
  box.style.height = `${Math.max(rows.length, 3) * ROW_PIXELS + 64}px`;
  const whisker = (_, { value, coord }) => {
    const [[x1, y], [x2]] = [1, 2].map((end) => coord([value(end), value(0)]));
    return { type: "line", shape: { x1, y1: y, x2, y2: y }, style: { stroke: colour("text"), lineWidth: 1.5, opacity: 0.7 } };
  };
  const describe = ({ dataIndex }) => {
    const { label, value, lower, upper } = rows[dataIndex];
    return `${label}\n${format(value)} (${format(lower)} to ${format(upper)})`;
  };
  return plot.draw(() => ({
    grid: { top: 30 },
    tooltip: { formatter: describe },
    xAxis: { type: "value", splitNumber: 4, axisLabel: { formatter: axisFormat, hideOverlap: true } },
    yAxis: [
      { type: "category", inverse: true, data: rows.map((row) => row.label), axisLabel: { color: colour("text"), width: box.clientWidth * 0.38, overflow: "truncate", interval: 0 } },
      { type: "category", inverse: true, data: rows.map((row) => format(row.value)), axisLine: { show: false }, axisLabel: { color: colour("text"), interval: 0 } },
    ],
    series: [
      { type: "bar", barWidth: 16, data: rows.map((row) => ({ value: row.value, itemStyle: { color: colour(row.tone ?? (row.value < 0 ? "loss" : "gain")), borderRadius: 2 } })) },
      { type: "custom", silent: true, z: 3, renderItem: whisker, encode: { x: [1, 2], y: 0 }, data: rows.map((row, at) => [at, row.lower, row.upper]) },
    ],
  }));
}
