// The trace plot of the chosen quantity. It starts with the one that has the highest R-hat.
import { api } from "../api.js";
import { chart } from "../chart.js";
import { find, findAll } from "../dom.js";
import { toast } from "../notices.js";

const section = find("#convergence");
const plot = chart(find("#trace"));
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
    tooltip: { trigger: "axis", valueFormatter: (value) => value.toPrecision(4) },
    xAxis: {
      type: "value",
      name: "Draw",
      nameLocation: "middle",
      min: 1,
      max: chains[0].length,
      splitLine: { show: false },
    },
    yAxis: { type: "value", scale: true },
    series: chains.map((draws, chain) => ({
      name: `Chain ${chain + 1}`,
      type: "line",
      showSymbol: false,
      lineStyle: { width: 1, opacity: 0.8 },
      data: draws.map((value, draw) => [draw + 1, value]),
    })),
  });
}

const choose = (button) => show(button).catch((error) => toast(error.message, "bad"));
for (const button of buttons) button.addEventListener("click", () => choose(button));
choose(buttons[0]);
