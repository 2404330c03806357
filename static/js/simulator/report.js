// The printable report, which is also what a share link shows. It asks the server nothing.
import { el, find, pageData } from "../dom.js";
import { showDemand } from "./demand.js";
import { changeCell, figureTable, showSource, valueCell } from "./figures.js";
import { numberFormat } from "./format.js";
import { itemStyle } from "./measures.js";
import { showTotals } from "./totals.js";

const report = pageData("report"),
  { forecast } = report,
  format = numberFormat(report);
const money = forecast.totals.profit ? "profit" : "revenue";
const priceText = (price) => (price === null ? "Off the menu" : format.price(price));

const rowOf = (each) =>
  el(
    "tr",
    { class: each.price !== each.base_price && "edited" },
    el(
      "th",
      { scope: "row" },
      each.item,
      " ",
      each.extrapolated && el("span", { class: "badge warn" }, "Extrapolated"),
    ),
    el(
      "td",
      { class: "num" },
      el("span", { class: "value" }, priceText(each.price)),
      each.price !== each.base_price && el("small", {}, `was ${priceText(each.base_price).replace("Off", "off")}`),
    ),
    ["share", money].flatMap((measure) =>
      [valueCell, changeCell].map((cell) =>
        each[measure] ? cell(each[measure], itemStyle(measure, forecast, format)) : el("td"),
      ),
    ),
  );

const sections = [...new Set(forecast.items.map((each) => each.section))];
const rows = sections.flatMap((section) => [
  el("tr", { class: "group" }, el("th", { colspan: 6, scope: "colgroup" }, section)),
  ...forecast.items.filter((each) => each.section === section).map(rowOf),
]);
find("#report-items").append(
  figureTable("Items", ["Item", "Price", "Share", "Change", money === "profit" ? "Profit" : "Revenue", "Change"], rows),
);
find("#print").addEventListener("click", () => print());
showTotals(forecast, format);
showSource(forecast.source);
await showDemand(forecast, format);
find(".paper").toggleAttribute("data-ready");
