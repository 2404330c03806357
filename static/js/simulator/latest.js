// Asking the server about inputs that keep changing.
import { ApiError } from "../api.js";

/**
 * Gives a function that takes a question. One `ask` runs at a time and only the newest question waits behind it, so
 * answers come in order and a dragged slider never queues work. `show` and `fail` get the answer or ApiError, and
 * the question. `box` has `data-ready` while it shows the newest answer; the function's `expect` takes that away
 * for a question that is still to be asked. `ask` also gets a signal that aborts once its answer is not wanted.
 */
export function latest(box, { ask, show, fail }) {
  let wanted, wantedKey, expectedKey, shownKey, running, asking;
  const mark = () => box.toggleAttribute("data-ready", !running && shownKey === expectedKey);

  async function run() {
    running = true;
    for (let asked; asked !== wanted; ) {
      asked = wanted;
      asking = new AbortController();
      try {
        await show(await ask(asked, asking.signal), asked);
        shownKey = JSON.stringify(asked);
      } catch (error) {
        shownKey = undefined;
        if (asking.signal.aborted) continue;
        if (!(error instanceof ApiError)) reportError(error);
        else if (asked === wanted) {
          wantedKey = undefined;
          fail(error, asked);
        }
      }
    }
    running = false;
    mark();
  }

  function request(question) {
    expectedKey = JSON.stringify(question);
    if (expectedKey !== wantedKey) {
      [wanted, wantedKey] = [{ ...question }, expectedKey];
      if (running) asking.abort();
      else run();
    }
    mark();
  }
  request.expect = (question) => {
    expectedKey = JSON.stringify(question);
    mark();
  };
  return request;
}
