// The printable report, which is also what a share link shows. It asks the server nothing.
import { el, find, pageData } from "../dom.js";
import { changeCell, figureTable, groupRow, showSource, valueCell } from "./figures.js";
import { numberFormat, segmentText } from "./format.js";
import { offersOf } from "./offers/offers.js";
import { priceText } from "./outcomes.js";
import { showTotals } from "./totals.js";

const report = pageData("report"),
  { forecast } = report,
  format = numberFormat(report),
  offers = offersOf(forecast),
  hasBase = report.base_name !== "";
const outcome = offers.outcome(forecast, format);
const money = ["profit", "revenue"].find((key) => outcome.totals.some((each) => each.key === key && each.figure));
const measures = money ? ["share", money] : ["share"],
  cells = hasBase ? [valueCell, changeCell] : [valueCell];

function rowOf(offer) {
  const { name, details, cautions, price, base_price: before = price } = offer;
  const notes = cautions.map((text) => el("small", { class: "caution" }, text));
  const was = before !== price && el("small", {}, `was ${before === null ? "off" : format.price(before)}`);
  return el(
    "tr",
    { class: was && "edited" },
    el("th", { scope: "row" }, name, details && el("small", {}, details), notes),
    el("td", { class: "num" }, el("span", { class: "value" }, priceText(offer, format)), was),
    measures.flatMap((key) => cells.map((cell) => (offer[key] ? cell(offer[key], offer.styleOf(key)) : el("td")))),
  );
}

const headings = measures.flatMap((key) => [key[0].toUpperCase() + key.slice(1), "Change"].slice(0, cells.length));
const rows = [...Map.groupBy(outcome.offers, (offer) => offer.group)].flatMap(([group, members]) => [
  groupRow(group, headings.length + 1),
  ...members.map(rowOf),
]);
find("#report-offers").append(figureTable("Offers", ["Offer", "Price", ...headings], rows));
// A link of an earlier release has only these facts.
const facts = report.facts ?? { "Changes are from": report.base_name, Segment: segmentText(forecast.source.segment) };
find("#facts").append(
  ...Object.entries({ ...facts, Customers: format.count(report.customers) })
    .filter(([, text]) => text)
    .flatMap(([label, text]) => [el("dt", {}, label), el("dd", {}, text)]),
);
find("#print").addEventListener("click", () => print());
showTotals(offers, forecast, format, { hasBase });
showSource(forecast.source);
await offers.overview()(forecast, format);
find(".paper").toggleAttribute("data-ready");
