// The printable report of a market, which is also what a share link shows. It asks the server nothing.
import { el, find, pageData } from "../dom.js";
import { figureTable, showSource } from "../simulator/figures.js";
import { numberFormat } from "../simulator/format.js";
import { figureRow, groupRow, OUR_MEASURES, showMarket } from "./results.js";

const report = pageData("report"),
  { forecast } = report,
  { products } = forecast,
  format = numberFormat(report);
const row = (label, texts, style = "num") =>
  el(
    "tr",
    {},
    el("th", { scope: "row" }, label),
    texts.map((text) => el("td", { class: style }, text)),
  );
const written = (value) => (typeof value === "number" ? format.plain(value) : (value ?? "Not shown"));
const heading = ({ name, ours, available }) => [
  name,
  el("small", {}, available ? (ours ? "Ours" : "Rival") : "Off the market"),
];

find("#report-products").append(
  figureTable(
    "Products",
    ["Product", ...products.map(heading)],
    [
      ...OUR_MEASURES.filter(([key]) => products.some((each) => each[key])).map(([key]) =>
        figureRow(
          key[0].toUpperCase() + key.slice(1),
          key,
          products.map((each) => each[key]),
          format,
        ),
      ),
      groupRow("Attributes", products.length),
      ...Object.keys(products[0].attributes).map((name) =>
        row(
          name,
          products.map((each) => written(each.attributes[name])),
        ),
      ),
      products.some((each) => each.cautions.length) &&
        row(
          "Caution",
          products.map((each) => each.cautions.join(" ")),
          "caution small",
        ),
    ],
  ),
);
find("#print").addEventListener("click", () => print());
showSource(forecast.source);
await showMarket(forecast, format, report.base_name !== "");
find(".paper").toggleAttribute("data-ready");
