// Reading cells that were copied from a spreadsheet.
import { format } from "./context.js";
import { counted } from "./format.js";

// Other words at the top of a lone column may be a cell such as "sold out" or "no price", which has its own row.
const HEADING =
  /^((new|base|unit|known|lowest|highest) )?(prices?|costs?|sales|units|shares?|lowest|highest|preis|kosten|prix|coût|precio|preço|prezzo|prijs|pris|cena|価格)( ?[([].*[)\]]| ?\p{Sc})?$/iu;
const isWords = (cell) => /^\p{L}/u.test(cell) && key(cell) !== "off" && Number.isNaN(format.parse(cell));

const key = (name) => name.normalize("NFKC").trim().toLowerCase().replace(/\s+/g, " ");
const unquoted = (cell) => cell.trim().replace(/^'(?=[=+\-@])/, "");
const refused = (...faults) => ({ cells: [], faults });

export const isRange = (text) => /[\t\n]/.test(text.trimEnd());

function downTheList(rows, targets) {
  const [[first]] = rows,
    hasHeading = rows.length > 1 && (HEADING.test(first) || (isWords(first) && rows.length === targets.length + 1));
  const cells = rows.slice(hasHeading ? 1 : 0).map(([cell]) => cell);
  if (cells.length > targets.length) {
    const pasted = `You pasted ${counted(cells.length, "row")} where there is room for ${targets.length}.`;
    return refused(`${pasted} Copy the names too, in a column before.`);
  }
  const note = hasHeading
    ? `“${first}” was taken as a heading.`
    : isWords(first) && `If “${first}” is a heading, every row is one too low: paste again without it.`;
  return { cells: cells.map((cell, index) => [targets[index], cell]).filter(([, cell]) => cell), faults: [], note };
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
    const isHeading = index === 0 && rows.length > 1 && !offer && isWords(cell);
    if (!cell || isHeading) continue;
    if (!offer) faults.push(`“${name}” is not in the list.`);
    else if ((cells.get(offer) ?? cell) !== cell) faults.push(`“${offer.name}” is there twice.`);
    else cells.set(offer, cell);
  }
  return faults.length ? refused(...faults) : { cells: [...cells], faults };
}

/**
 * Pairs of an offer and its pasted text, or else the faults. A single column goes down `targets` in order. With more
 * columns, the first names the offer and the last holds the amount. Empty cells and a heading are passed over. A
 * `note` says how words at the top of a single column were read.
 */
export function pastedCells(text, targets, offers) {
  const rows = text
    .replace(/[\r\n]+$/, "")
    .split(/\r\n?|\n/)
    .map((line) => line.split("\t").map(unquoted));
  return rows.some((row) => row.length > 1) ? byName(rows, offers) : downTheList(rows, targets);
}
