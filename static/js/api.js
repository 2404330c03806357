// Calls to the REST API, on the signed-in user's cookie.
import { downloadBlob } from "./dom.js";

export const SIGNED_OUT = 401,
  MISSING = 404,
  CONFLICT = 409,
  REFUSED = 422;

const WITH_PROGRESS = "application/x-ndjson";

export class ApiError extends Error {
  constructor(status, { code, message, problems = [] }) {
    super(message);
    Object.assign(this, { status, code, problems });
  }
}

/** An error like the API's, for input that the page itself refuses. Each problem has a `message` and maybe a `field`. */
export const refusal = (problems) => new ApiError(REFUSED, { message: problems[0].message, problems });

/** The error for files, as `[field, file]`, that have changed since they were chosen. */
export function filesChanged(changed) {
  const problems = changed.map(([field, { name }]) => ({
    field,
    message: `“${name}” has changed on disk since you chose it. Choose it again.`,
  }));
  return new ApiError(REFUSED, { code: "file-changed", message: problems[0].message, problems });
}

/** A browser does not send a file that has changed since it was chosen, and reports that as a failed connection. */
async function whyNotSent(body) {
  const changed = [];
  for (const [field, value] of body instanceof FormData ? body : []) {
    if (!(value instanceof File)) continue;
    await value
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => changed.push([field, value]));
  }
  if (changed.length) return filesChanged(changed);
  return new ApiError(0, { message: "The server cannot be reached. Check your connection and try again." });
}

/** The response to a request, or a thrown ApiError. `body` is FormData or anything that JSON can hold. */
export async function request(method, url, body, { signal, accept = "application/json" } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = { Accept: accept, ...(isJson && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(url, { method, headers, signal, body: isJson ? JSON.stringify(body) : body });
  } catch (error) {
    throw signal?.aborted ? error : await whyNotSent(body);
  }
  if (response.ok) return response;
  if (response.status === SIGNED_OUT) throw new ApiError(SIGNED_OUT, { message: "Your session has ended." });
  const answer = await response.json().catch(() => ({}));
  throw new ApiError(response.status, answer.error ?? { message: `The server answered ${response.status}.` });
}

/** A slow answer comes as lines of progress and then, with no line end, the answer or its error. */
async function afterProgress(response, onProgress) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let last = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (last + piece.value).split("\n");
    last = lines.pop();
    if (lines.length) onProgress(JSON.parse(lines.at(-1)).progress);
  }
  return JSON.parse(last);
}

/** As `request`, but gives the parsed JSON. `onProgress` hears what fraction of a slow request is done. */
export async function api(method, url, body, { signal, onProgress } = {}) {
  const response = await request(method, url, body, { signal, accept: onProgress && WITH_PROGRESS });
  if (!response.headers.get("Content-Type")?.startsWith(WITH_PROGRESS))
    return response.status === 204 ? null : response.json();
  const answer = await afterProgress(response, onProgress).catch(async (error) => {
    throw signal?.aborted ? error : await whyNotSent();
  });
  if (answer.error) throw new ApiError(answer.error.status, answer.error);
  return answer;
}

/** As `request`, but saves the answer under the name that the server gives it. */
export async function saveFile(method, url, body, fallbackName) {
  const response = await request(method, url, body);
  const name = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1];
  const file = await response.blob().catch(() => {
    throw new ApiError(0, { message: "The download broke off. Try again." });
  });
  downloadBlob(file, name ? decodeURIComponent(name) : fallbackName || response.url.split("/").at(-1));
}
