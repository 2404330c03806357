// The market on screen and saved scenarios side by side, for the same customers.
import { find } from "../dom.js";
import { comparedScenarios } from "../scenarios/compared.js";
import { figureTable } from "../simulator/figures.js";
import { lazyPanel } from "../simulator/panels.js";
import { ask, format, library, lineupOf, state } from "./context.js";
import { figureRow, groupRow, totalRows } from "./results.js";

export const compared = comparedScenarios(state, library);

function draw(markets, { names }) {
  const products = [...new Set(markets.flatMap((market) => market.products.map((each) => each.name)))];
  const shareIn = (market, name) => market.products.find((each) => each.name === name)?.share;
  find("#compare .answer").replaceChildren(
    figureTable(
      "Scenarios side by side",
      ["Scenario", ...names],
      [
        ...totalRows(
          markets.map((market) => market.ours),
          format,
        ),
        groupRow("Share of customers", markets.length),
        ...products.map((name) =>
          figureRow(
            name,
            "share",
            markets.map((market) => shareIn(market, name)),
            format,
          ),
        ),
        markets.some((market) => market.none) &&
          figureRow(
            "Buy nothing",
            "share",
            markets.map((market) => market.none),
            format,
            -1,
          ),
      ],
    ),
  );
}

lazyPanel(state, "compare", {
  /** Changes are from the first column. */
  question() {
    const { content } = state;
    const columns = [
      content.base && { name: "Base", content: content.base },
      { name: "On screen", content },
      ...compared(),
    ].filter(Boolean);
    const markets = columns.map((each) => ({
      ...content,
      ...lineupOf(each.content),
      base: lineupOf(columns[0].content),
    }));
    return { names: columns.map(({ name }) => name), markets };
  },
  ask: ({ markets }) => Promise.all(markets.map((market) => ask("", market))),
  show: draw,
});
