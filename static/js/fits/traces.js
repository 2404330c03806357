// The trace plot of the chosen quantity. It starts with the one that has the highest R-hat.
import { api } from "../api.js";
import { chart } from "../chart.js";
import { find, findAll } from "../dom.js";
import { showFailure } from "../notices.js";

const section = find("#convergence");
const plot = chart(find("#trace"));
const { format } = new Intl.NumberFormat(section.dataset.locale, { maximumSignificantDigits: 4 });
const buttons = findAll("[data-trace]", section);

async function show(button) {
  for (const other of buttons) other.ariaCurrent = other === button ? "true" : null;
  const query = new URLSearchParams({ name: button.dataset.trace });
  const { name, chains } = await api("GET", `/api/v1/fits/${section.dataset.fit}/trace?${query}`);
  if (!button.ariaCurrent) return;
  plot.draw({
    title: { text: name },
    legend: { top: "auto", bottom: 0 },
    grid: { bottom: 28 },
    tooltip: { trigger: "axis", valueFormatter: (value) => format(value) },
    xAxis: {
      type: "value",
      name: "Draw",
      nameLocation: "middle",
      min: 1,
      max: chains[0].length,
      axisLabel: { formatter: (value) => format(value) },
      splitLine: { show: false },
    },
    yAxis: { type: "value", scale: true, axisLabel: { formatter: (value) => format(value) } },
    series: chains.map((draws, chain) => ({
      name: `Chain ${chain + 1}`,
      type: "line",
      showSymbol: false,
      lineStyle: { width: 1, opacity: 0.8 },
      data: draws.map((value, draw) => [draw + 1, value]),
    })),
  });
}

const choose = (button) => show(button).catch((error) => showFailure(error));
for (const button of buttons) button.addEventListener("click", () => choose(button));
choose(buttons[0]);
