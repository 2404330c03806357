// The scenario for each group of a respondent variable.
import { el, find, option } from "../../dom.js";
import { ask, format, offers, setup, state } from "../context.js";
import { outcomeTable } from "../outcomes.js";
import { lazyPanel, viewSelect } from "./panel.js";

const chosen = viewSelect(
  "split",
  find("#split-by"),
  Object.keys(setup.variables).map((name) => option(name)),
);

const groupHeading = ({ group, base_size: size }) => [
  group,
  el(
    "small",
    {},
    `n = ${format.count(size.respondents)} · ${format.wholePercent(Math.round(size.weighted_share * 100) / 100)}`,
  ),
  size.small && el("span", { class: "badge warn" }, "Small base"),
];

function draw(split) {
  const outcomes = split.groups.map((group) => offers.groupOutcome(group, split, format));
  find("#segments .answer").replaceChildren(
    ...split.source.warnings.map((text) => el("div", { class: "notice warn" }, text)),
    outcomeTable("Segments", ["Group", ...split.groups.map(groupHeading)], outcomes, format),
  );
}

lazyPanel("segments", {
  question: () => ({ ...state.content, variable: chosen() }),
  ask: (question, options) => ask("/split", question, options),
  show: draw,
});
