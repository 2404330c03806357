// Reading cells that were copied from a spreadsheet.
import { counted } from "./format.js";

// Any other word at the top of a lone column may be a cell such as #VALUE! or "sold out", which has its own row.
const HEADING =
  /^\D*(price|cost|sales|units|share|lowest|highest|preis|kosten|prix|coût|precio|preço|prezz|prijs|pris|cena|価格)\D*$/iu;

const key = (name) => name.normalize("NFKC").trim().toLowerCase().replace(/\s+/g, " ");
const unquoted = (cell) => cell.trim().replace(/^'(?=[=+\-@])/, "");
const refused = (...faults) => ({ cells: [], faults });

export const isRange = (text) => /[\t\n]/.test(text.trim());

function downTheList(rows, targets) {
  const cells = rows.map(([cell]) => cell).slice(rows.length > 1 && HEADING.test(rows[0][0]) ? 1 : 0);
  if (cells.length > targets.length) {
    const pasted = `You pasted ${counted(cells.length, "row")} where there is room for ${targets.length}.`;
    return refused(`${pasted} Copy the names too, in a column before.`);
  }
  return { cells: cells.map((cell, index) => [targets[index], cell]).filter(([, cell]) => cell), faults: [] };
}

function byName(rows, offers) {
  if (rows.some((row) => row.slice(1).filter((cell) => /\d/.test(cell)).length > 1))
    return refused("You pasted more than one column of numbers. Copy one, with or without the names before it.");
  const keyed = new Map(offers.map((offer) => [key(offer.name), offer]));
  const cells = new Map(),
    faults = [];
  for (const [index, [name, ...rest]] of rows.entries()) {
    const offer = offers.find((each) => each.name === name) ?? keyed.get(key(name)),
      cell = rest.at(-1);
    const isHeading = index === 0 && rows.length > 1 && !offer && /^\p{L}\D*$/u.test(cell) && key(cell) !== "off";
    if (!cell || isHeading) continue;
    if (!offer) faults.push(`“${name}” is not in the list.`);
    else if ((cells.get(offer) ?? cell) !== cell) faults.push(`“${offer.name}” is there twice.`);
    else cells.set(offer, cell);
  }
  return faults.length ? refused(...faults) : { cells: [...cells], faults };
}

/**
 * Pairs of an offer and its pasted text, or else the faults. A single column goes down `targets` in order. With more
 * columns, the first names the offer and the last holds the amount. Empty cells and a heading are passed over.
 */
export function pastedCells(text, targets, offers) {
  const rows = text
    .replace(/[\r\n]+$/, "")
    .split(/\r\n?|\n/)
    .map((line) => line.split("\t").map(unquoted));
  return rows.some((row) => row.length > 1) ? byName(rows, offers) : downTheList(rows, targets);
}
