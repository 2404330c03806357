// The base, the screen and saved scenarios side by side, for the same customers.
import { chart } from "../../chart.js";
import { el, find } from "../../dom.js";
import { compared } from "../../scenarios/compared.js";
import { barOptions, changeBar, sourceMarks } from "../charts.js";
import { admitted, ask, format, offers, state } from "../context.js";
import { outcomeTable } from "../outcomes.js";
import { lazyPanel } from "./panel.js";

const plot = chart(find("#compare-chart"));

function draw({ outcomes, source }, { names }) {
  const refusals = outcomes.flatMap(({ refusal }, at) =>
    refusal ? el("div", { class: "notice warn" }, `“${names[at]}” cannot be forecast. ${refusal}`) : [],
  );
  find("#compare-table").replaceChildren(
    ...refusals,
    outcomeTable("Scenarios side by side", ["Scenario", ...names], outcomes, format),
  );
  const figureIn = ({ totals }, key) => totals.find((each) => each.key === key)?.figure;
  const total = outcomes[0].totals.findLast(
    ({ key, leads }) => leads && outcomes.every((each) => each.refusal || figureIn(each, key)),
  );
  const bars = outcomes.flatMap((each, at) =>
    at && total && !each.refusal ? changeBar(names[at], figureIn(each, total.key), total.style) : [],
  );
  const box = find("#compare-chart");
  [box.hidden, box.style.height] = [!bars.length, `${70 + 28 * bars.length}px`];
  const title = () => `Change in ${total.label.toLowerCase()} from “${names[0]}”${sourceMarks(source)}`;
  return bars.length && plot.draw(() => barOptions(title(), bars, total.style.value));
}

lazyPanel("compare", {
  /** Changes are from the first column. */
  question() {
    const { content } = state;
    const columns = [
      ...(content.base ? [["Base", content.base]] : []),
      ["On screen", offers.scenarioOf(content)],
      ...compared().map((saved) => [saved.name, offers.scenarioOf(admitted(saved.content))]),
    ];
    return { content, names: columns.map(([name]) => name), scenarios: columns.map(([, scenario]) => scenario) };
  },
  ask: ({ content, scenarios }, options) =>
    offers.compare((path, body) => ask(path, body, options), content, scenarios, format),
  show: draw,
});
