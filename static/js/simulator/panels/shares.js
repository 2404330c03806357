// Each product's share, and how it has changed.
import { chart } from "../../chart.js";
import { find } from "../../dom.js";
import { barOptions, changeBar, fitTo, sourceMarks, tint, valueBar } from "../charts.js";
import { figureStyles, moved } from "../figures.js";

export const NONE = "Buy nothing";

/** Gives the function that draws a forecast. */
export function shareCharts() {
  const boxes = [find("#share-chart"), find("#change-chart")],
    plots = boxes.map(chart);
  return ({ products, none, withdrawn, source }, format) => {
    const { share } = figureStyles(format),
      marks = sourceMarks(source);
    const entries = [
      ...products.map((each, index) => [each.name, each.share, tint(index)]),
      ...(none ? [[NONE, none, "series-8"]] : []),
    ];
    const shares = entries.map(([name, figure, colour]) => valueBar(name, figure, format.percent, colour));
    const moves = [...entries, ...Object.entries(withdrawn)]
      .filter(([, figure]) => moved(figure, share))
      .map(([name, figure]) => changeBar(name, figure, share));
    fitTo(boxes[0], shares);
    fitTo(boxes[1], moves).hidden = !moves.length;
    return Promise.all([
      plots[0].draw(() => barOptions(`Share of customers${marks}`, shares, format.wholePercent)),
      plots[1].draw(() => barOptions(`Change from the base${marks}`, moves, (value) => format.barePoints(value, true))),
    ]);
  };
}
