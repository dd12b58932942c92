// Calls to the admin port. Addresses are relative, so the page works under any path prefix.

import { session } from "./memory.js";

const PATIENCE_MS = 10_000;

/** `status` is 0 when there was no answer. `code` names the cause, where the server has a name. */
export class ApiError extends Error {
  constructor(status, message, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

// A header holds bytes, and the server compares UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export async function api(path, { method, body, patience = PATIENCE_MS } = {}) {
  const token = session.get("token");
  const headers = {};
  if (token) headers.Authorization = `Bearer ${asBytes(token)}`;
  if (body) headers["Content-Type"] = "application/json";
  let response;
  try {
    response = await fetch(`api/${path}`, {
      method: method ?? (body ? "POST" : "GET"),
      headers,
      body: body && JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
      signal: AbortSignal.timeout(patience),
    });
  } catch (error) {
    throw new ApiError(0, error.message);
  }
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer) {
    throw new ApiError(response.status, answer?.error ?? `HTTP ${response.status}`, answer?.code);
  }
  return answer;
}
