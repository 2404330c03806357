// Reading cells that were copied from a spreadsheet.
import { counted } from "./format.js";

const key = (name) => name.normalize("NFKC").trim().toLowerCase().replace(/\s+/g, " ");
const unquoted = (cell) => cell.trim().replace(/^'(?=[=+\-@])/, "");

export const isRange = (text) => /[\t\n]/.test(text.trim());

/**
 * Pairs of an item and its pasted text, and the faults. A single column goes down `targets` in order. With more
 * columns, the first names the item and the last holds the amount. Empty cells and a heading are passed over.
 */
export function pastedCells(text, targets, items) {
  const rows = text
    .replace(/[\r\n]+$/, "")
    .split(/\r\n?|\n/)
    .map((line) => line.split("\t").map(unquoted));
  const named = new Map(items.map((item) => [key(item.name), item]));
  const find = (name) => items.find((item) => item.name === name) ?? named.get(key(name));
  const [first] = rows;
  const hasNames = rows.some((row) => row.length > 1);
  if (rows.length > 1 && /^\D*\p{L}{4}\D*$/u.test(first.at(-1)) && !(hasNames && find(first[0]))) rows.shift();
  if (!hasNames && rows.length > targets.length) {
    return {
      cells: [],
      faults: [
        `You pasted ${counted(rows.length, "row")} where there is room for ${targets.length}. Copy the item names too, in a column before.`,
      ],
    };
  }
  if (rows.some((row) => row.slice(1).filter((cell) => /\d/.test(cell)).length > 1)) {
    return {
      cells: [],
      faults: ["You pasted more than one column of numbers. Copy one, with or without the item names before it."],
    };
  }
  const cells = new Map(),
    faults = [];
  rows.forEach((row, index) => {
    const item = hasNames ? find(row[0]) : targets[index];
    const amount = hasNames && row.length === 1 ? "" : row.at(-1);
    if (!amount) return;
    if (!item) faults.push(`“${row[0]}” is not on the menu.`);
    else if ((cells.get(item) ?? amount) !== amount) faults.push(`“${item.name}” is there twice. The first was used.`);
    else cells.set(item, amount);
  });
  return { cells: [...cells], faults };
}
