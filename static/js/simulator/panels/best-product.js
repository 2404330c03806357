// The forms of one product that earn our products the most.
import { el, find, findAll, option } from "../../dom.js";
import { ask, format, setup, state } from "../context.js";
import { choiceText, price, productSelect, variedProduct, withProduct } from "../editors/lineup.js";
import { figureParts, figureTable, groupRow, tableRow } from "../figures.js";
import { figureStyle } from "../measures.js";
import { lazyPanel, viewSelect } from "./panel.js";

const PROPOSALS = 3;
const chosen = viewSelect(
  "objective",
  find("#objective"),
  (price ? ["revenue", "profit", "share"] : ["share"]).map((each) => option(each)),
);
const boxes = findAll("#keep input");
const kept = () => boxes.map((box) => box.value).filter((name) => state.view.keep.includes(name));

const figureRow = (label, measure, figures) =>
  tableRow(
    label,
    figures.map((figure) => figureParts(figure, figure && figureStyle(measure, figure, format))),
  );

function draw({ product: name, objective, proposals, effort }, { products }) {
  const current = products.find((each) => each.name === name).attributes;
  const use = ({ attributes }) => {
    const index = state.content.products.findIndex((each) => each.name === name);
    if (index >= 0)
      state.edit(
        withProduct(state.content, index, { attributes: { ...current, ...attributes }, ours: true, available: true }),
      );
  };
  const row = (label, cells) => el("tr", {}, el("th", { scope: "row" }, label), cells);
  const choiceRow = (decision) =>
    row(
      decision.name,
      proposals
        .map(({ attributes }) => choiceText(decision, attributes))
        .map((text) => el("td", { class: text === choiceText(decision, current) ? "num" : "num differs" }, text)),
    );
  const heading = (proposal, index) =>
    el(
      "button",
      { type: "button", class: `small ${index ? "" : "primary"}`, onclick: () => use(proposal) },
      `Use no. ${index + 1}`,
    );
  find("#search .answer").replaceChildren(
    figureTable(
      "Best products",
      ["Proposal", ...proposals.map(heading)],
      [
        figureRow(
          `Our ${objective}`,
          objective,
          proposals.map((each) => each.ours[objective]),
        ),
        figureRow(
          "Its share",
          "share",
          proposals.map((each) => each.share),
        ),
        groupRow(name, proposals.length),
        ...setup.attributes.map(choiceRow),
        proposals.some((each) => each.cautions.length) &&
          row(
            "Caution",
            proposals.map((each) => el("td", { class: "caution small" }, each.cautions.join(" "))),
          ),
      ],
    ),
    el(
      "p",
      { class: "hint" },
      `${effort} Changes are from the market on screen. Each proposal is ours and on the market, and sales taken from our other products count against it.`,
    ),
  );
}

productSelect(find("#search-of"));
find("#keep").addEventListener("change", () =>
  state.look({ keep: boxes.filter((box) => box.checked).map((box) => box.value) }),
);
state.listen(({ view }) => {
  for (const box of boxes) box.checked = view.keep.includes(box.value);
});
lazyPanel("search", {
  question: () => ({
    ...state.content,
    base: null,
    product: variedProduct().name,
    objective: chosen(),
    keep: kept(),
    count: PROPOSALS,
  }),
  ask: (question, options) => ask("/search", question, options),
  show: draw,
});
