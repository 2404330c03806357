// Calls to the REST API, on the signed-in user's cookie.

export class ApiError extends Error {
  constructor(status, { code, message, problems = [] }) {
    super(message);
    Object.assign(this, { status, code, problems });
  }
}

/** The response to a request, or a thrown ApiError. `body` is FormData or anything that JSON can hold. */
export async function request(method, url, body, { signal } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = { Accept: "application/json", ...(isJson && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(url, { method, headers, signal, body: isJson ? JSON.stringify(body) : body });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new ApiError(0, { message: "The server cannot be reached. Check your connection and try again." });
  }
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new ApiError(response.status, answer.error ?? { message: `The server answered ${response.status}.` });
}

/** As `request`, but gives the parsed JSON. */
export async function api(method, url, body, options) {
  const response = await request(method, url, body, options);
  return response.status === 204 ? null : response.json();
}
