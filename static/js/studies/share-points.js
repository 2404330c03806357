// Predicted shares against those observed in the holdouts.
import { chart, colour } from "../chart.js";

export function plotSharePoints(box, points, locale) {
  const percent = new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 }).format;
  const largest = points.reduce((most, point) => Math.max(most, point.observed, point.predicted), 0.01);
  const max = Math.min(Math.ceil(largest * 20) / 20, 1);
  const axis = (name) => ({
    type: "value",
    name,
    nameLocation: "middle",
    nameGap: 30,
    min: 0,
    max,
    axisLabel: { formatter: percent, hideOverlap: true },
  });

  function describe({ dataIndex }) {
    const { item, task, predicted, observed } = points[dataIndex];
    return `${item}, task ${task}\nPredicted ${percent(predicted)}, observed ${percent(observed)}`;
  }

  chart(box).draw(() => ({
    tooltip: { formatter: describe },
    xAxis: axis("Observed share"),
    yAxis: axis("Predicted share"),
    series: [
      {
        type: "line",
        silent: true,
        showSymbol: false,
        data: [
          [0, 0],
          [max, max],
        ],
        lineStyle: { color: colour("muted"), width: 1, type: "dashed" },
      },
      {
        type: "scatter",
        symbolSize: 7,
        itemStyle: { color: colour("series-1"), opacity: 0.55 },
        data: points.map((point) => [point.observed, point.predicted]),
      },
    ],
  }));
}
