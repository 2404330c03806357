// Outcomes side by side. An outcome is a forecast in the one shape that the shared parts show:
//
//   totals   each with a key, label, figure and style, `better` (-1 where less is) and whether it `leads` the verdict
//   offers   each with a name and share and, where the answer has them, a price, `isOn`, cautions, and the `terms`
//            that tell whether two scenarios have the same offer
//   refusal  why there is no forecast, if there is none
import { el } from "../dom.js";
import { same } from "../store.js";
import { figureParts, figureStyles, figureTable, groupRow, tableRow } from "./figures.js";

/** The text of an offer's price, if it has one. */
export const priceText = ({ price, isOn }, format) =>
  isOn === false ? "Off" : typeof price === "number" ? format.price(price) : "";

const distinct = (values) => [...new Set(values)];

/** A column for each of `outcomes`. `headings` has one more, for the names of the rows. */
export function outcomeTable(label, headings, outcomes, format) {
  function totalRow(key) {
    const totals = outcomes.map((each) => each.totals.find((total) => total.key === key));
    const { label, style, better } = totals.find((total) => total?.figure);
    return tableRow(
      label,
      totals.map((total) => figureParts(total?.figure, style, better)),
    );
  }

  const named = outcomes.map((each) => new Map(each.offers.map((offer) => [offer.name, offer])));
  const forecast = named.filter((offers) => offers.size);
  const differs = (name) => forecast.some((offers) => !same(offers.get(name)?.terms, forecast[0].get(name)?.terms));
  const { share } = figureStyles(format);
  const cellOf = (offer) => [
    offer && el("div", {}, priceText(offer, format)),
    ...figureParts(offer?.share, share),
    ...(offer?.cautions ?? []).map((text) => el("small", { class: "caution" }, text)),
  ];
  const offerRow = (name) =>
    tableRow(
      name,
      named.map((offers) => cellOf(offers.get(name))),
    );
  const group = (title, names) => (names.length ? [groupRow(title, outcomes.length), ...names.map(offerRow)] : []);

  const keys = distinct(outcomes.flatMap((each) => each.totals.filter(({ figure }) => figure).map(({ key }) => key)));
  const names = distinct(named.flatMap((offers) => [...offers.keys()]));
  const [differing, alike] = [names.filter(differs), names.filter((name) => !differs(name))];
  return figureTable(label, headings, [
    ...keys.map(totalRow),
    ...group("Offers that differ, with shares of customers", differing),
    ...group(differing.length ? "The same in all" : "Share of customers", alike),
  ]);
}
