// Names as the server compares them.
export const tidy = (text) => text.trim().replace(/\s+/g, " ");
export const nameKey = (name) => name.toLowerCase().replace(/[\s_]+/g, " ");
