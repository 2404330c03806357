// What a check of the files found, apart from the preview: its guesses and its problems.
import { el, find } from "../dom.js";
import { setFieldError } from "../forms.js";

function notice(tone, title, lines = []) {
  const items = lines.map((text) => el("li", {}, text));
  return el("div", { class: `notice ${tone}` }, el("strong", {}, title), items.length > 0 && el("ul", {}, items));
}

export function showGuesses(outline, keptEdits = false) {
  const { source, doubts = [], changes = [] } = outline ?? {};
  const recognised = source ? `Read as ${source}. ` : "";
  const notices = [
    keptEdits && notice("info", "Your changes to the mapping and menu were kept. “Undo my changes” drops them."),
    doubts.length ? notice("warn", `${recognised}Check these guesses:`, doubts) : source && notice("info", recognised),
    changes.length && notice("info", "These files differ from the saved mapping:", changes),
  ];
  find("#guesses").replaceChildren(...notices.filter(Boolean));
}

/** A problem that names a field of the mapping is also shown beside it. */
export function showProblems(problems, fullListUrl) {
  const box = find("#problems");
  const row = ({ file, row, column, value, message }) =>
    el(
      "tr",
      {},
      [file, row, column, value, message].map((text, at) => el("td", { class: at === 1 && "num" }, text)),
    );
  box.hidden = !problems.length;
  find("h2", box).textContent = problems.length === 1 ? "There is a problem" : "There are problems";
  find("tbody", box).replaceChildren(...problems.map(row));
  Object.assign(find("#all-problems"), { href: fullListUrl ?? "", hidden: !fullListUrl });
  for (const { field, message } of problems) {
    const input = field && find("#mapping").elements[field];
    if (!input) continue;
    input.closest("details")?.setAttribute("open", "");
    setFieldError(input, message.replace(/ \(The mapping's field.*/, ""));
  }
}
