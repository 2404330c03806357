// ECharts in the page's colours. A chart follows its box's size and the light or dark scheme, and saves as an image.
import { download, el } from "./dom.js";

// Loaded apart, so that a page works before this megabyte arrives.
const library = import("../vendor/echarts/echarts.esm.min.js");
const scheme = matchMedia("(prefers-color-scheme: dark)");

/** A value from tokens.css: `colour("accent")`, `colour("gain")`, `colour("series-2")`. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function theme() {
  const text = { color: colour("muted"), fontFamily: colour("font"), fontSize: 12 };
  const line = { lineStyle: { color: colour("line") } };
  const axis = { axisLine: line, axisTick: { show: false }, axisLabel: text, nameTextStyle: text, splitLine: line };
  return {
    color: [1, 2, 3, 4, 5, 6, 7, 8].map((index) => colour(`series-${index}`)),
    textStyle: text,
    title: { left: 0, top: 0, padding: [6, 0], textStyle: { color: colour("text"), fontSize: 13, fontWeight: 600 } },
    categoryAxis: axis,
    valueAxis: axis,
    logAxis: axis,
    legend: { top: 2, left: 0, textStyle: text, itemWidth: 14, itemHeight: 8 },
    grid: { left: 8, right: 20, top: 40, bottom: 8 },
    visualMap: { textStyle: text },
    tooltip: {
      backgroundColor: colour("surface"),
      borderColor: colour("line-strong"),
      textStyle: { ...text, color: colour("text") },
    },
  };
}

/**
 * Makes a chart in an element from the `chart` macro. `draw` takes ECharts options, or a function that gives them,
 * which is called again when the scheme or size changes. `on` listens to an ECharts event.
 */
export function chart(box) {
  const canvas = el("div", { class: "chart-canvas", role: "img", "aria-label": box.dataset.label });
  const listeners = [];
  let instance, current;

  async function render() {
    const echarts = await library;
    if (!current || !canvas.clientWidth) return;
    if (!instance) {
      instance = echarts.init(canvas, theme());
      for (const listener of listeners) instance.on(...listener);
    }
    if (instance.getWidth() !== canvas.clientWidth || instance.getHeight() !== canvas.clientHeight) instance.resize();
    const options = typeof current === "function" ? current() : current;
    // Tooltips are drawn on the canvas: HTML ones need inline styles, and would read names as markup.
    const tooltip = { ...options.tooltip, renderMode: "richText", confine: true };
    instance.setOption({ animation: false, ...options, tooltip }, { notMerge: true });
  }

  function save() {
    if (instance)
      download(instance.getDataURL({ pixelRatio: 2, backgroundColor: colour("surface") }), `${box.dataset.label}.png`);
  }

  const label = `Save image: ${box.dataset.label}`;
  box.replaceChildren(
    canvas,
    el("button", { type: "button", class: "quiet small", "aria-label": label, onclick: save }, "Save image"),
  );
  new ResizeObserver(render).observe(canvas);
  scheme.addEventListener("change", () => {
    instance?.setTheme(theme());
    render();
  });
  return {
    draw(options) {
      current = options;
      return render();
    },
    on: (...listener) => listeners.push(listener),
  };
}
