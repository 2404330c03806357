// Each screen of an interview. Those that ask something resolve with the answer.
import { el, find } from "../dom.js";
import { conceptTask } from "./concepts.js";
import { menuTask } from "./menu.js";
import { content, paragraphs, say } from "./wording.js";

const SECONDS_BEFORE_LEAVING = 1.5;

const heading = (text) => el("h1", { id: "heading", tabindex: -1 }, text);

// The second tap of a double tap would land on the next screen, and answer for the respondent.
let isUntouched = true;
function dropRepeat(event) {
  if (event.detail === 1) isUntouched = false;
  if (event.detail < 2 || !isUntouched) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["mousedown", "click"]) document.addEventListener(type, dropRepeat, true);

function show(...parts) {
  isUntouched = true;
  find("main").replaceChildren(...parts.flat().filter(Boolean));
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
}

/** A form with a bar that stays in view. It resolves once `read()` finds no fault. */
function ask(top, { body, total, read }, remark) {
  return new Promise((resolve) => {
    const onsubmit = (event) => {
      event.preventDefault();
      const { answer, fault, field } = read();
      if (answer) return resolve(answer);
      remark.textContent = fault;
      field?.focus();
      field?.scrollIntoView({ block: "center" });
    };
    const next = el("button", { class: "primary" }, say("next"));
    const bar = el("div", { class: "bar" }, remark, total, next);
    show(top, el("form", { onsubmit }, body, bar));
  });
}

const newRemark = () => el("p", { class: "remark", role: "alert" });

export function askConsent() {
  return new Promise((resolve) => {
    const button = (word, consents) =>
      el("button", { class: consents && "primary", onclick: () => resolve(consents) }, say(word));
    show(
      heading(say("title")),
      paragraphs(say("introduction")),
      say("consent") && el("div", { class: "consent" }, paragraphs(say("consent"))),
      el("div", { class: "buttons" }, button("agree", true), button("decline", false)),
    );
  });
}

export function askBackground() {
  const answers = new Map(),
    remark = newRemark();
  const body = content.questions.map(({ name, text, choices }, at) => {
    const option = (choice) => {
      const onchange = () => {
        answers.set(name, choice);
        remark.textContent = "";
      };
      return el("label", { class: "option" }, el("input", { type: "radio", name: `q${at}`, onchange }), choice);
    };
    return el("fieldset", { class: "question" }, el("legend", {}, text), choices.map(option));
  });
  const read = () => {
    const open = body[content.questions.findIndex(({ name }) => !answers.has(name))];
    return open ? { fault: say("unanswered"), field: find("input", open) } : { answer: Object.fromEntries(answers) };
  };
  return ask(heading(say("background")), { body, read }, remark);
}

export async function askTask(task, tasks) {
  const remark = newRemark(),
    shownAt = performance.now();
  const view = (content.rules ? menuTask : conceptTask)(task, (text) => remark.replaceChildren(text));
  const title = heading(view.question);
  title.prepend(el("span", { class: "place" }, say("progress", { task: task.task, tasks }), " "));
  const progress = el("progress", { value: task.task - 1, max: tasks, "aria-hidden": "true" });
  const answer = await ask([progress, title], view, remark);
  return { ...answer, seconds: Math.round(performance.now() - shownAt) / 1000 };
}

export const showWaiting = (word) => show(heading(say("title")), word && el("p", { class: "prose" }, say(word)));

export function showEnding({ status, redirect }) {
  const back = redirect && el("div", { class: "buttons" }, el("a", { class: "primary", href: redirect }, say("leave")));
  show(heading(say("title")), paragraphs(say(status === "complete" ? "closing" : status)), back);
  if (redirect) setTimeout(() => location.replace(redirect), 1000 * SECONDS_BEFORE_LEAVING);
}
