// The market for each group of a respondent variable.
import { el, find } from "../dom.js";
import { figureTable, groupHeading } from "../simulator/figures.js";
import { lazyPanel, option, viewSelect } from "../simulator/panels.js";
import { ask, format, setup, state } from "./context.js";
import { figureRow, groupRow, totalRows } from "./results.js";

const select = find("#split-by");

export const splitVariable = select
  ? viewSelect(
      state,
      "split",
      select,
      Object.keys(setup.variables).map((name) => option(name)),
    )
  : () => null;

function draw({ groups, products, source }) {
  const rows = [
    ...totalRows(
      groups.map((group) => group.ours),
      format,
    ),
    groupRow("Share of customers", groups.length),
    ...products.map((name, index) =>
      figureRow(
        name,
        "share",
        groups.map((group) => group.shares[index]),
        format,
      ),
    ),
    groups[0].none &&
      figureRow(
        "Buy nothing",
        "share",
        groups.map((group) => group.none),
        format,
        -1,
      ),
  ];
  const warnings = source.warnings.map((text) => el("div", { class: "notice warn" }, text));
  find("#segments .answer").replaceChildren(
    ...warnings,
    figureTable("Segments", ["Group", ...groups.map((group) => groupHeading(group, format))], rows),
  );
}

if (select) {
  lazyPanel(state, "segments", {
    question: () => ({ ...state.content, variable: splitVariable() }),
    ask: (question) => ask("/split", question),
    show: draw,
  });
}
