// Charts with a bar for each level or product.
import { changeInterval } from "../simulator/figures.js";

const ROW_PIXELS = 26;
const AXES_PIXELS = 64;

/** The eighth colour is grey, and is kept for the none option. */
export const tint = (index) => `series-${(index % 7) + 1}`;

/** A figure as one of the bars of `barOptions`. */
export const bar = (label, { value, lower, upper }, write, colour) => ({
  label,
  value,
  colour,
  text: write(value),
  range: lower < upper ? [lower, upper] : null,
  note: `${write(lower)} to ${write(upper)}`,
});

/** Makes a chart's box as tall as its bars need. */
export function fitTo(box, bars) {
  box.style.height = `${Math.max(bars.length, 4) * ROW_PIXELS + AXES_PIXELS}px`;
  return box;
}

/** The name of a group of 0/1 attributes already lists its levels. */
export const levelLabel = (name, level) =>
  !name.includes(" / ") ? `${name}: ${level}` : name.split(" / ").includes(level) ? level : `None of ${name}`;

/** A figure's change as a bar, which is grey within the noise. */
export const changeBar = (label, figure, style) => ({
  label,
  value: figure.change,
  colour: figure.within_noise ? "series-8" : figure.change > 0 ? "gain" : "loss",
  text: style.change(figure.change, true),
  range: [figure.change_lower, figure.change_upper],
  note: changeInterval(figure, style),
});
