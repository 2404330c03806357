// What a forecast measures, and how precisely to write each measure.
import { figureStyles } from "./figures.js";

/** Amounts have no decimals, unless they are so small that decimals matter. */
export function totalKinds({ revenue, units, our_share }, format) {
  const styles = figureStyles(format),
    money = revenue.base >= 1000 ? styles.wholeMoney : styles.money;
  return [
    { key: "revenue", label: "Revenue", style: money, leads: true },
    { key: "profit", label: "Profit", style: money, leads: true },
    { key: "units", label: "Items sold", style: units.base >= 100 ? styles.count : styles.tenths },
    { key: "revenue_per_customer", label: "Revenue per customer", style: styles.money },
    ...(our_share
      ? [
          { key: "our_share", label: "Our share", style: styles.share },
          { key: "rival_share", label: "Rivals’ share", style: styles.share, better: -1 },
        ]
      : [
          { key: "items_per_order", label: "Items per order", style: styles.decimal },
          { key: "empty_order_rate", label: "Order nothing", style: styles.share, better: -1 },
        ]),
  ];
}

export const moneyStyle = (totals, format) => totalKinds(totals, format)[0].style;

export function itemStyle(measure, { customers, totals }, format) {
  const styles = figureStyles(format);
  return (
    { share: styles.share, units: customers >= 5000 ? styles.count : styles.tenths }[measure] ??
    moneyStyle(totals, format)
  );
}

/** For a figure that stands among others of any size. */
export function figureStyle(measure, { upper, lower, base }, format) {
  const styles = figureStyles(format),
    size = Math.max(...[upper, lower, base].map(Math.abs));
  if (measure === "share") return styles.share;
  if (measure === "units") return size >= 100 ? styles.count : styles.tenths;
  return size >= 1000 ? styles.wholeMoney : styles.money;
}
