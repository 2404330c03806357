// Names as the server compares them.
export const tidy = (text) => text.trim().replace(/\s+/g, " ");
export const nameKey = (name) => name.toLowerCase().replace(/[\s_]+/g, " ");

/** "2 | 3" is two levels. */
export const splitLevels = (text) => text.split("|").map(tidy).filter(Boolean);
