// Bars and lines with their intervals, as ECharts options.
import { colour } from "../chart.js";
import { calibrationLabel, changeInterval } from "./figures.js";
import { segmentText } from "./format.js";

const ROW_PIXELS = 26;
const AXES_PIXELS = 64;

/** For a chart's title, since a saved image leaves the page's notices behind. */
export function sourceMarks(source) {
  const calibration =
    source.calibrated &&
    calibrationLabel(source)
      .toLowerCase()
      .replace(/sales |price /g, "");
  const marks = [segmentText(source.segment), calibration, !source.converged && "not converged"].filter(Boolean);
  return marks.length ? ` (${marks.join("; ")})` : "";
}

/** Lines across horizontal bars. Each of `ranges` is a bar's lower and upper end, or null. */
const whiskers = (ranges) => ({
  type: "custom",
  silent: true,
  z: 3,
  tooltip: { show: false },
  encode: { x: [1, 2], y: 0 },
  data: ranges.flatMap((range, index) => (range ? [[index, ...range]] : [])),
  renderItem(_, { value, coord }) {
    const [[x1, y], [x2]] = [1, 2].map((end) => coord([value(end), value(0)]));
    const points = [
      [x1, y - 3],
      [x1, y + 3],
      [x1, y],
      [x2, y],
      [x2, y - 3],
      [x2, y + 3],
    ];
    return {
      type: "polyline",
      shape: { points },
      style: { stroke: colour("text"), fill: null, lineWidth: 1, opacity: 0.55 },
    };
  },
});

/** Horizontal bars. Each of `bars` has a label, value, text, colour and, where known, a range and a note. */
export const barOptions = (title, bars, axisFormat, labelWidth = 130) => ({
  title: { text: title },
  grid: { left: 4, right: 4, top: 34, bottom: 4 },
  tooltip: {
    trigger: "axis",
    axisPointer: { type: "shadow" },
    formatter: ([{ dataIndex }]) =>
      [bars[dataIndex].label, bars[dataIndex].text, bars[dataIndex].note].filter(Boolean).join("\n"),
  },
  xAxis: { type: "value", splitNumber: 4, axisLabel: { formatter: (value) => axisFormat(value), hideOverlap: true } },
  yAxis: ["label", "text"].map((part) => ({
    type: "category",
    inverse: true,
    data: bars.map((bar) => bar[part]),
    axisLine: { show: part === "label" },
    axisLabel: {
      color: colour("text"),
      interval: 0,
      width: labelWidth,
      overflow: "truncate",
      fontWeight: part === "text" ? 600 : 400,
    },
  })),
  series: [
    {
      type: "bar",
      barMaxWidth: 20,
      data: bars.map((bar) => ({ value: bar.value, itemStyle: { color: colour(bar.colour), borderRadius: 3 } })),
    },
    whiskers(bars.map((bar) => bar.range)),
  ],
});

/** A line in its band. Each of `points` is an x and a figure. */
export function bandedLine(name, points, tint, more = {}) {
  const outline = [
    ...points.map(([x, figure]) => [x, figure.lower]),
    ...points.toReversed().map(([x, figure]) => [x, figure.upper]),
  ];
  const band = {
    type: "custom",
    silent: true,
    clip: true,
    tooltip: { show: false },
    data: outline,
    renderItem: ({ dataIndex }, { coord }) =>
      dataIndex
        ? null
        : {
            type: "polygon",
            shape: { points: outline.map((point) => coord(point)) },
            style: { fill: colour(tint), opacity: 0.16 },
          },
  };
  return [
    band,
    {
      type: "line",
      name,
      color: colour(tint),
      showSymbol: false,
      lineStyle: { width: 2.5 },
      data: points.map(([x, figure]) => [x, figure.value]),
      ...more,
    },
  ];
}

/** The eighth colour is grey, and is kept for the none option. */
export const tint = (index) => `series-${(index % 7) + 1}`;

/** A figure as one of the bars of `barOptions`. */
export const valueBar = (label, { value, lower, upper }, write, colour) => ({
  label,
  value,
  colour,
  text: write(value),
  range: lower < upper ? [lower, upper] : null,
  note: `${write(lower)} to ${write(upper)}`,
});

/** Makes a chart's box as tall as its bars need. */
export function fitTo(box, bars) {
  box.style.height = `${Math.max(bars.length, 4) * ROW_PIXELS + AXES_PIXELS}px`;
  return box;
}

/** The name of a group of 0/1 attributes already lists its levels. */
export const levelLabel = (name, level) =>
  !name.includes(" / ") ? `${name}: ${level}` : name.split(" / ").includes(level) ? level : `None of ${name}`;

/** A figure's change as a bar, which is grey within the noise. */
export const changeBar = (label, figure, style) => ({
  label,
  value: figure.change,
  colour: figure.within_noise ? "series-8" : figure.change > 0 ? "gain" : "loss",
  text: style.change(figure.change, true),
  range: [figure.change_lower, figure.change_upper],
  note: changeInterval(figure, style),
});
