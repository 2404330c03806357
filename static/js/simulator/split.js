// The scenario for each group of a respondent variable.
import { el, find } from "../dom.js";
import { ask, format, setup, state, styles } from "./context.js";
import { changeNote, figureTable, groupHeading, interval } from "./figures.js";
import { totalKinds } from "./measures.js";
import { lazyPanel, option, viewSelect } from "./panels.js";

const chosen = viewSelect(
  state,
  "split",
  find("#split-by"),
  Object.keys(setup.variables).map((name) => option(name)),
);

function draw({ groups, items, source }) {
  const row = (label, figureOf, style, better) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, label),
      groups
        .map(figureOf)
        .map((figure) =>
          el(
            "td",
            { class: "num" },
            el("span", { class: "value" }, style.value(figure.value)),
            el("small", {}, interval(figure, style)),
            changeNote(figure, style, better),
          ),
        ),
    );
  const totals = totalKinds(groups[0].totals, format).filter(({ key }) => groups[0].totals[key]);
  const rows = [
    ...totals.map(({ label, key, style, better }) => row(label, (group) => group.totals[key], style, better)),
    el("tr", { class: "group" }, el("th", { colspan: groups.length + 1, scope: "colgroup" }, "Share of customers")),
    ...items.map((item, index) => row(item, (group) => group.shares[index], styles.share)),
  ];
  const warnings = source.warnings.map((text) => el("div", { class: "notice warn" }, text));
  find("#segments .answer").replaceChildren(
    ...warnings,
    figureTable("Segments", ["Group", ...groups.map((group) => groupHeading(group, format))], rows),
  );
}

lazyPanel(state, "segments", {
  question: () => ({ ...state.content, variable: chosen() }),
  ask: (question) => ask("simulate/split", question),
  show: draw,
});
