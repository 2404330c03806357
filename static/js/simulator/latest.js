// Asking the server about inputs that keep changing.
import { ApiError } from "../api.js";

/**
 * Gives a function that takes a question. One `ask` runs at a time and only the newest question waits behind it, so
 * answers come in order and a dragged slider never queues work. `show` and `fail` get the answer or ApiError, the
 * question, and whether it is still the newest. `box` has `data-ready` while it shows the newest answer.
 */
export function latest(box, { ask, show, fail }) {
  let wanted, key, running;

  async function run() {
    running = true;
    for (let asked; asked !== wanted; ) {
      asked = wanted;
      try {
        const answer = await ask(asked);
        await show(answer, asked, asked === wanted);
        box.toggleAttribute("data-ready", asked === wanted);
      } catch (error) {
        if (!(error instanceof ApiError)) reportError(error);
        else if (asked === wanted) {
          key = undefined;
          fail(error, asked);
        }
      }
    }
    running = false;
  }

  return (question) => {
    const text = JSON.stringify(question);
    if (text === key) return;
    [wanted, key] = [question, text];
    box.removeAttribute("data-ready");
    if (!running) run();
  };
}
