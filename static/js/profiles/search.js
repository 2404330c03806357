// The forms of one product that earn our products the most.
import { el, find, findAll } from "../dom.js";
import { figureTable } from "../simulator/figures.js";
import { lazyPanel, option, viewSelect } from "../simulator/panels.js";
import {
  ask,
  changeProduct,
  choiceText,
  format,
  price,
  productSelect,
  setup,
  state,
  variedProduct,
} from "./context.js";
import { figureRow, groupRow } from "./results.js";

const PROPOSALS = 3;
const chosen = viewSelect(
  state,
  "objective",
  find("#objective"),
  (price ? ["revenue", "profit", "share"] : ["share"]).map((each) => option(each)),
);
const boxes = findAll("#keep input");
const kept = () => boxes.map((box) => box.value).filter((name) => state.view.keep.includes(name));

function draw({ product: name, objective, proposals, effort }, { products }) {
  const current = products.find((each) => each.name === name).attributes;
  const use = ({ attributes }) => {
    const index = state.content.products.findIndex((each) => each.name === name);
    if (index >= 0) changeProduct(index, { attributes: { ...current, ...attributes }, ours: true, available: true });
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
          format,
        ),
        figureRow(
          "Its share",
          "share",
          proposals.map((each) => each.share),
          format,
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
      `${effort} Changes are from the product as it is, and sales taken from our other products count against it.`,
    ),
  );
}

productSelect(find("#search-of"));
find("#keep").addEventListener("change", () =>
  state.look({ keep: boxes.filter((box) => box.checked).map((box) => box.value) }),
);
state.listen(({ view }) => boxes.forEach((box) => (box.checked = view.keep.includes(box.value))));
lazyPanel(state, "search", {
  question: () => ({
    ...state.content,
    base: null,
    product: variedProduct().name,
    objective: chosen(),
    keep: kept(),
    count: PROPOSALS,
  }),
  ask: (question) => ask("/search", question),
  show: draw,
});
