// Gets answers to the server. Each is kept in the browser until the server has it, and the server takes none twice.
import { find } from "../dom.js";
import { content, say } from "./wording.js";

const PATIENCE_MS = 20_000,
  FIRST_PAUSE_MS = 500,
  LONGEST_PAUSE_MS = 8000;

/** In local storage or, where the browser forbids that, in the tab's history. Both outlast a reload. */
function kept(name) {
  const key = `${location.pathname} ${name}`;
  return {
    read() {
      try {
        return JSON.parse(localStorage.getItem(key)) ?? history.state?.[key];
      } catch {
        return history.state?.[key];
      }
    },
    write(value) {
      try {
        if (value) localStorage.setItem(key, JSON.stringify(value));
        else localStorage.removeItem(key);
      } catch {
        history.replaceState({ ...history.state, [key]: value }, "");
      }
    },
  };
}

function browserKey() {
  const store = kept("key");
  const key = store.read() ?? crypto.getRandomValues(new Uint32Array(6)).join("-");
  store.write(key);
  return key;
}

function panelId() {
  const wanted = content.id_parameter.toLowerCase();
  return [...new URLSearchParams(location.search)].find(([name]) => name.toLowerCase() === wanted)?.[1] ?? "";
}

const pause = (ms) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms * (0.5 + Math.random()));
    addEventListener("online", resolve, { once: true });
  });

export class Server {
  #caller = { key: browserKey(), link: location.search };
  #store = kept(`answers ${panelId()}`);
  #unsent = this.#store.read() ?? [];
  #sending = Promise.resolve();

  /** Tries until there is an answer. A refusal gives null. */
  async #call(method, path, fields) {
    const body = JSON.stringify({ ...this.#caller, ...fields });
    for (let wait = FIRST_PAUSE_MS; ; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
      const stop = new AbortController();
      setTimeout(() => stop.abort(), PATIENCE_MS);
      const options = { method, body, headers: { "Content-Type": "application/json" }, signal: stop.signal };
      const response = await fetch(`/api${location.pathname}/${path}`, options).catch(() => null);
      const reply = await response?.json().catch(() => null);
      if (reply?.status || [404, 409, 413, 422].includes(reply?.error?.status)) {
        find("#connection").textContent = "";
        return reply.status ? reply : null;
      }
      find("#connection").textContent = say("offline");
      await pause(wait);
    }
  }

  /** Where the interview stands, once the server has every answer. */
  async resume() {
    await this.#flush();
    return (await this.#call("POST", "resume")) ?? { status: "closed" };
  }

  /** Null if the questions have changed since the page was loaded. */
  start = (consents, background) => this.#call("POST", "start", { consents, background });

  /** Resolves with whether the server expects the next task. It does not if, say, another tab is ahead. */
  send(task, answer) {
    this.#unsent.push({ task, answer });
    this.#store.write(this.#unsent);
    return this.#flush();
  }

  #flush() {
    this.#sending = this.#sending.then(async () => {
      let isInStep = true;
      while (this.#unsent.length) {
        const [{ task, answer }] = this.#unsent;
        const progress = await this.#call("PUT", `answers/${task}`, { answer });
        isInStep = progress?.status === "started" && progress.answered === task;
        this.#unsent.shift();
        this.#store.write(this.#unsent.length ? this.#unsent : null);
      }
      return isInStep;
    });
    return this.#sending;
  }
}

/** The same for a preview, with no server. */
export class Preview {
  #status = "new";

  resume = async () => ({ status: this.#status });

  async start(consents, background) {
    const { tasks, screen_out: screenOut } = content.preview;
    const isOut = !consents || Object.entries(background).some(([name, choice]) => screenOut[name].includes(choice));
    this.#status = "complete";
    return isOut ? { status: "screened_out" } : { status: "started", answered: 0, tasks };
  }

  send = async () => true;
}
