// The new bundles that a search proposes.
import { el } from "../../dom.js";
import { toast } from "../../notices.js";
import { bundleStory, gainStyle } from "../bundles.js";
import { format, state, styles } from "../context.js";
import { changeCell, figureTable, valueCell } from "../figures.js";

export const withProposal = (prices, { item, price, bundle_of }) => ({ ...prices, [item]: { price, bundle_of } });

function add(proposal) {
  state.edit({ prices: withProposal(state.content.prices, proposal) });
  toast("The bundle is on the menu. Undo takes that back.");
}

function addButton(proposal) {
  const label = `Add ${proposal.item}`;
  return el("button", { type: "button", class: "small", "aria-label": label, onclick: () => add(proposal) }, "Add");
}

export const proposalTable = ({ proposals, objective }) =>
  figureTable(
    "New bundles",
    ["Inferred bundle", "Share", objective === "profit" ? "Profit" : "Revenue"],
    proposals.map((each) =>
      el(
        "tr",
        {},
        el(
          "th",
          { scope: "row", title: bundleStory(each, format) },
          each.item,
          el("div", { class: "row" }, format.price(each.price), addButton(each)),
        ),
        valueCell(each.share, styles.share),
        changeCell(each[objective], gainStyle(each.revenue, format)),
      ),
    ),
  );
