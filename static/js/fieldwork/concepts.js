// A pick-one task.
import { el } from "../dom.js";
import { description, label, picture, say } from "./wording.js";

const note = (text) => text && el("span", { class: "note" }, text);

function levelLine(attribute, level) {
  const subject = ["level", attribute, level];
  const shown = level === null ? "–" : [picture(...subject), label(...subject), note(description(...subject))];
  const name = el(
    "span",
    { class: "attribute" },
    label("attribute", attribute),
    note(description("attribute", attribute)),
  );
  return el("span", { class: "level" }, name, " ", el("span", { class: "value" }, shown), " ");
}

/** As `menuTask`. */
export function conceptTask({ attributes, profiles, none_option: hasNone }, tell) {
  let concept;
  const radio = (value) => {
    const onchange = () => {
      concept = value;
      tell("");
    };
    return el("input", { type: "radio", name: "concept", onchange });
  };
  const cards = profiles.map((levels, at) =>
    el(
      "label",
      { class: "concept" },
      el("span", { class: "heading" }, radio(at + 1), say("concept", { number: at + 1 }), " "),
      attributes.map((attribute, place) => levelLine(attribute, levels[place])),
    ),
  );
  const none = hasNone && el("label", { class: "option" }, radio("none"), say("none"));
  const body = el("div", { class: "concepts", role: "radiogroup", "aria-labelledby": "heading" }, cards, none);
  const read = () =>
    concept ? { answer: { concept } } : { fault: say("unanswered"), field: body.querySelector("input") };
  return { question: say("concept_question"), body, read };
}
