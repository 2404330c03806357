// The charts of the counting analysis.
import { chart } from "../chart.js";
import { find, pageData } from "../dom.js";

const MOST_BARS = 12;
const { counts, locale, currency } = pageData("counts");
const percent = new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 }).format;
const money = new Intl.NumberFormat(locale, { style: "currency", currency, trailingZeroDisplay: "stripIfInteger" })
  .format;
const count = new Intl.NumberFormat(locale).format;
const shareAxis = { type: "value", axisLabel: { formatter: percent, hideOverlap: true } };
const named = (name) => ({ name, nameLocation: "middle", nameGap: 28 });
const barTooltip = { trigger: "axis", axisPointer: { type: "shadow" }, valueFormatter: percent };

function ranking(id, pairs) {
  const top = pairs.toSorted((a, b) => b[1] - a[1]).slice(0, MOST_BARS);
  chart(find(id)).draw({
    tooltip: barTooltip,
    xAxis: shareAxis,
    yAxis: {
      type: "category",
      inverse: true,
      data: top.map(([name]) => name),
      axisLabel: { width: 120, overflow: "truncate" },
    },
    series: [{ type: "bar", barMaxWidth: 18, data: top.map(([, share]) => share) }],
  });
}

function histogram(id, axisName, bands, label) {
  chart(find(id)).draw({
    tooltip: barTooltip,
    xAxis: { type: "category", data: bands.map(label), ...named(axisName) },
    yAxis: shareAxis,
    series: [{ type: "bar", barCategoryGap: "15%", data: bands.map((band) => band.share) }],
  });
}

ranking(
  "#items",
  counts.items.map((item) => [item.item, item.share]),
);
ranking(
  "#sections",
  counts.sections.map((section) => [section.section, section.share_of_orders]),
);
histogram("#sizes", "Items", counts.sizes, (size) => size.items);
histogram("#spend", "From", counts.spend, (band) => money(band.lowest) + (band.below === null ? "+" : ""));

chart(find("#coverage")).draw({
  tooltip: { trigger: "axis", formatter: ([{ value }]) => `Top ${count(value[0])}: ${percent(value[1])} of orders` },
  xAxis: { type: "log", min: 1, axisLabel: { formatter: count }, ...named("Baskets, the most frequent first") },
  yAxis: { ...shareAxis, max: 1 },
  series: [{ type: "line", showSymbol: false, data: counts.coverage.map((point) => [point.baskets, point.share]) }],
});

const levels = chart(find("#levels"));
const picker = find("#section");

function drawLevels() {
  const { section } = counts.sections[picker.value];
  levels.draw({
    legend: { type: "scroll", right: 90 },
    tooltip: { formatter: ({ seriesName, value }) => `${seriesName} at ${money(value[0])}: ${percent(value[1])}` },
    xAxis: { type: "value", scale: true, axisLabel: { formatter: money, hideOverlap: true }, ...named("Price") },
    yAxis: shareAxis,
    series: counts.items
      .filter((item) => item.section === section)
      .map((item) => ({
        type: "line",
        name: item.item,
        symbolSize: 7,
        data: item.levels.map((level) => [level.price, level.share]),
      })),
  });
}

picker.addEventListener("change", drawLevels);
drawLevels();
