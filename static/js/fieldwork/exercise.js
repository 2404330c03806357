// An interview, from its introduction to its ending.
import { goTo } from "../dom.js";
import { Preview, Server } from "./answers.js";
import { askBackground, askConsent, askTask, showEnding, showWaiting } from "./screens.js";
import { content } from "./wording.js";

const server = content.preview ? new Preview() : new Server();

async function start() {
  const consents = await askConsent();
  const background = consents && content.questions.length ? await askBackground() : {};
  showWaiting();
  return (await server.start(consents, background)) ?? goTo();
}

/** The next task appears without waiting for the server, which can still cut in. */
async function answerTasks({ tasks, answered }) {
  let cutIn;
  const interruption = new Promise((resolve) => {
    cutIn = resolve;
  });
  for (const task of tasks.slice(answered)) {
    const answer = await Promise.race([askTask(task, tasks.length), interruption]);
    if (!answer) break;
    server.send(task.task, answer).then((isInStep) => isInStep || cutIn());
  }
  showWaiting("saving");
  return server.resume();
}

async function interview() {
  showWaiting();
  let progress = await server.resume();
  // So that no task waits for its pictures.
  if (["new", "started"].includes(progress.status))
    for (const src of Object.values(content.pictures)) new Image().src = src;
  if (progress.status === "new") progress = await start();
  while (progress.status === "started") progress = await answerTasks(progress);
  showEnding(progress);
}

interview();
