// The form that shows a mapping, and reports the fields that the admin changes.
import { el, find, findAll } from "../dom.js";

const MEANINGS = [
  ["", "As usual"],
  ["chosen", "Chosen"],
  ["not chosen", "Not chosen"],
  ["not shown", "Not shown"],
];

const split = (text) => (text.trim() ? text.split("|").map((part) => part.trim()) : []);
const showColumns = (value) =>
  Array.isArray(value) ? value.join(" | ") : value?.constructor === Object ? JSON.stringify(value) : (value ?? "");
const readColumns = (text) => readObject(text) ?? (text.includes("|") ? split(text) : text.trim() || null);
const showLines = (pairs) => pairs.map(([key, value]) => (value ? `${key} = ${value}` : key)).join("\n");
const showNamed = (value) =>
  showLines(Object.entries(value ?? {}).map(([name, columns]) => [name, showColumns(columns)]));
const readLines = (text) =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => line.match(/^\s*(.*?)\s*(?:=\s*([^=]*?))?\s*$/).slice(1));
const readNamed = (text) =>
  Object.fromEntries(readLines(text).map(([name, columns]) => [name, readColumns(columns || name)]));

/** Each item's own column is shown as JSON. */
function readObject(text) {
  try {
    return text.trim().startsWith('{"') ? JSON.parse(text) : null;
  } catch {
    return null;
  }
}

// For each data-as: how a value is shown, and how the text is read back.
const CODECS = {
  text: [(value) => value ?? "", (text) => text.trim() || null],
  list: [showColumns, split],
  some: [
    (value) => (value === true ? "all" : showColumns(value || [])),
    (text) => text.trim().toLowerCase() === "all" || split(text),
  ],
  columns: [showColumns, readColumns],
  pairs: [
    (value) => showLines(Object.entries(value)),
    (text) => Object.fromEntries(readLines(text).map(([key, value = ""]) => [key, value])),
  ],
  "named-lists": [
    showNamed,
    (text) => Object.fromEntries(readLines(text).map(([name, values = ""]) => [name, split(values)])),
  ],
  "named-columns": [showNamed, (text) => (text.trim() ? readNamed(text) : null)],
  features: [showNamed, readNamed],
  picks: [
    (groups) => showLines(groups.map(({ columns, items }) => [showColumns(columns), items.join(" | ")])),
    (text) => readLines(text).map(([columns, items = ""]) => ({ columns: readColumns(columns), items: split(items) })),
  ],
};

const fieldName = (input) => input.name.replace("mapping.", "");
const applies = ({ dataset: { when } }, facts) =>
  !when || when.split(" ").some((all) => all.split("+").every((fact) => facts.includes(fact)));
// What the admin is typing is not overwritten by the answer to an earlier change.
const isBeingEdited = (input) => input === document.activeElement && input.dataset.edited;

/** `onChange(fields)` hears each edit, and `onReplace(json)` a whole new mapping. Returns the function that shows an outline. */
export function mappingForm(form, onChange, onReplace) {
  const json = find("#mapping-json", form);
  let facts = [];
  let features = {};

  /** The server refuses a field that has no effect, and the admin could no longer see these to clear them. */
  function hiddenBy(select) {
    const options = [...select.options].map(({ value }) => value);
    const later = [...facts.filter((fact) => !options.includes(fact)), select.value];
    const parts = findAll("[data-when]", form).filter((part) => applies(part, facts) && !applies(part, later));
    const inputs = parts.flatMap((part) => findAll("[data-as]", part));
    return Object.fromEntries(inputs.map((input) => [fieldName(input), undefined]));
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => (target.dataset.edited = "true"));
  form.addEventListener("change", ({ target }) => {
    delete target.dataset.edited;
    if (target === json) onReplace(json.value);
    else if (target.closest("#answers")) onChange({ answers: readAnswers(form) });
    else if (target.closest("#features"))
      onChange({
        features: Object.fromEntries(findAll("#features :checked", form).map(({ value }) => [value, features[value]])),
      });
    else if (target.closest("#variables"))
      onChange({ variables: findAll("#variables :checked", form).map((box) => box.value) });
    else
      onChange({
        ...(["kind", "rows"].includes(fieldName(target)) && hiddenBy(target)),
        [fieldName(target)]: target.dataset.as === "flag" ? target.checked : CODECS[target.dataset.as][1](target.value),
      });
  });

  return function show({ mapping, files, answer_values: values, feature_offers: offers }, variables) {
    features = { ...offers, ...mapping.features };
    const [responses] = files;
    form.hidden = false;
    form.elements["mapping.sheet"].replaceChildren(...responses.sheets.map((name) => el("option", {}, name)));
    const shown = { ...mapping, sheet: responses.sheet };
    for (const input of findAll("[data-as]", form).filter((input) => !isBeingEdited(input))) {
      if (input.dataset.as === "flag") input.checked = shown[fieldName(input)] === true;
      else input.value = CODECS[input.dataset.as][0](shown[fieldName(input)]);
    }
    if (!isBeingEdited(json)) json.value = JSON.stringify(mapping, null, 2);
    facts = [
      mapping.kind,
      mapping.rows,
      ...files.map((file) => file.role),
      responses.sheets.length > 1 && "sheets",
      (mapping.encoding || files.some((file) => file.code_page)) && "code-page",
      mapping.would_buy && "would-buy",
      mapping.chosen && "ticks",
      mapping.choice && "choice",
      Object.keys(features).length > 0 && "feature-offers",
    ];
    for (const part of findAll("[data-when]", form)) {
      part.hidden = !applies(part, facts);
    }
    const columns = files
      .filter(({ role }) => !["menu", "labels", "discounts"].includes(role))
      .flatMap((file) => file.columns);
    find("#column-names", form).replaceChildren(
      ...columns.map(({ name, examples }) => el("option", { value: name }, examples.join(", "))),
    );
    showAnswers(form, mapping.answers, values);
    showFeatures(form, features, mapping.features);
    showVariables(form, files, mapping.variables ?? variables);
  };
}

function readAnswers(form) {
  return Object.fromEntries(
    findAll("#answers select", form)
      .filter(({ value }) => value)
      .map(({ dataset, value }) => [dataset.answer, value]),
  );
}

function replaceKeepingFocus(box, children) {
  const focused = box.contains(document.activeElement) && document.activeElement.id;
  box.replaceChildren(...children);
  if (focused) document.getElementById(focused)?.focus();
}

function showAnswers(form, answers, values) {
  const fields = [...new Set([...values, ...Object.keys(answers), ""])].map((value, index) => {
    const options = MEANINGS.map(([key, text]) =>
      el("option", { value: key, selected: key === (answers[value] ?? "") }, text),
    );
    const id = `answer-${index}`;
    return el(
      "div",
      { class: "field" },
      el("label", { for: id }, value ? `“${value}”` : "A blank"),
      el("select", { id, "data-answer": value }, options),
    );
  });
  replaceKeepingFocus(find("#answers", form), fields);
}

function showFeatures(form, features, chosen) {
  const boxes = Object.keys(features)
    .sort()
    .map((name, index) => {
      const box = el("input", { type: "checkbox", id: `feature-${index}`, value: name, checked: name in chosen });
      return el("label", { class: "check" }, box, name);
    });
  replaceKeepingFocus(find("#features", form), boxes);
}

function showVariables(form, files, chosen) {
  const columns = files
    .filter(({ role }) => role === "responses" || role === "demographics")
    .flatMap((file) => file.columns);
  const boxes = columns.map(({ name, question, examples, personal }, index) => {
    const about = personal
      ? el("span", { class: "badge warn" }, "Personal")
      : el("span", { class: "muted small" }, question?.slice(0, 80) ?? examples.join(", "));
    const box = el("input", { type: "checkbox", id: `variable-${index}`, value: name, checked: chosen.includes(name) });
    return el("label", { class: "check" }, box, el("span", {}, name, " ", about));
  });
  replaceKeepingFocus(find("#variables", form), boxes);
}
