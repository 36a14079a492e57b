// Calls to the public API. None waits for ever on a connection that has gone silent.

import { BY_PROVIDER, session } from "./session.js";

const ANSWER_MS = 20_000;
const PICTURE_MS = 60_000;
const STALLED_MS = 30_000;
const RETRY_AFTER_MS = [1000, 2000, 4000, 8000];

export class ApiError extends Error {
  /** Takes an RFC 9457 problem. Status 0 means that no answer came. */
  constructor({ status, code, detail, values = {}, errors, request_id: requestId }) {
    super(detail);
    Object.assign(this, { status, code, values, errors, requestId });
  }

  /** Whether the same request may work later. */
  get passing() {
    return [0, 401, 408, 429].includes(this.status) || this.status >= 500;
  }
}

const unreachable = () => new ApiError({ status: 0, code: "unreachable", detail: "No answer" });
const signedOut = () => new ApiError({ status: 401, code: "unauthorized", detail: "No key" });

function refusal(status, type, body, key) {
  if (status === 401 && key === session.key) session.revoke();
  if (type === "application/problem+json") return new ApiError(JSON.parse(body));
  return new ApiError({ status, code: "proxy", detail: `HTTP ${status}` });
}

const credentialsOf = (key) =>
  key === BY_PROVIDER ? { "X-Fundusight-Session": "1" } : { Authorization: `Bearer ${key}` };

function lost(error) {
  throw error.name === "AbortError" ? error : unreachable();
}

/** The response, which is a success. `wait` is how many seconds the service may hold it. */
export async function request(
  path,
  { method = "GET", json, form, wait, accept, idempotencyKey, signal, key = session.key },
) {
  if (!key) throw signedOut();
  const headers = filled({
    ...credentialsOf(key),
    Accept: accept,
    "Content-Type": json && "application/json",
    Prefer: wait && `wait=${wait}`,
    "Idempotency-Key": idempotencyKey,
  });
  const response = await fetch(path, { method, headers, signal, body: json ? JSON.stringify(json) : form }).catch(lost);
  if (response.ok) return response;
  throw refusal(response.status, response.headers.get("Content-Type"), await response.text().catch(lost), key);
}

/** The body, as `read` takes it from the response, if all of it comes within `limitMs`. */
async function bodyOf(path, read, { limitMs, ...options }) {
  const overdue = AbortSignal.timeout(limitMs + 1000 * (options.wait || 0));
  const signal = AbortSignal.any([overdue, options.signal].filter(Boolean));
  try {
    return await read(await request(path, { ...options, signal })).catch(lost);
  } catch (error) {
    throw overdue.aborted ? unreachable() : error;
  }
}

const jsonOrNothing = async (response) => (response.status === 204 ? null : response.json());

export const get = (path, options) => bodyOf(path, jsonOrNothing, { limitMs: ANSWER_MS, ...options });
export const post = (path, options) => get(path, { method: "POST", ...options });
export const patch = (path, json) => get(path, { method: "PATCH", json });
export const erase = (path) => get(path, { limitMs: PICTURE_MS, method: "DELETE" });
export const getBlob = (path, options) =>
  bodyOf(path, (response) => response.blob(), { limitMs: PICTURE_MS, ...options });

/** A file's `blob` and the `name` that the service gives it. */
export function getFile(path, options) {
  async function read(response) {
    const [, name] = response.headers.get("Content-Disposition")?.match(/filename="(.*)"/) ?? [];
    return { name, blob: await response.blob() };
  }
  return bodyOf(path, read, { limitMs: PICTURE_MS, ...options });
}

/** A POST that reports the share sent so far, which fetch cannot. It may take any time, as long as it moves. */
export function upload(path, form, { idempotencyKey, signal, onProgress }) {
  const { key } = session;
  const sending = new XMLHttpRequest();
  let watchdog;

  function moved(share) {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => sending.abort(), STALLED_MS);
    onProgress(share);
  }

  return new Promise((resolve, reject) => {
    if (!key) throw signedOut();
    sending.open("POST", path);
    for (const header of Object.entries(credentialsOf(key))) sending.setRequestHeader(...header);
    sending.setRequestHeader("Idempotency-Key", idempotencyKey);
    sending.upload.onprogress = ({ loaded, total }) => moved(total ? loaded / total : 0);
    sending.onerror = sending.onabort = () => reject(signal.reason ?? unreachable());
    sending.onload = () => {
      if (sending.status < 300) resolve(sending.responseText);
      else reject(refusal(sending.status, sending.getResponseHeader("Content-Type"), sending.responseText, key));
    };
    signal.addEventListener("abort", () => sending.abort());
    moved(0);
    sending.send(form);
  })
    .finally(() => clearTimeout(watchdog))
    .then(JSON.parse);
}

export function pause(ms, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    setTimeout(resolve, ms);
    signal?.addEventListener("abort", () => reject(signal.reason));
  });
}

/** Repeats `action`, which must be safe to repeat, while its failure may pass. `onTrouble` hears of each retry. */
export async function persistently(action, { signal, tries = Infinity, onTrouble } = {}) {
  for (let tried = 1; ; tried++) {
    try {
      return await action();
    } catch (error) {
      if (!error.passing || tried >= tries) throw error;
      onTrouble?.(error);
      await pause(RETRY_AFTER_MS[tried - 1] ?? RETRY_AFTER_MS.at(-1), signal);
    }
  }
}

/** For `catch`: a record that has been deleted is null. */
export function unlessGone(error) {
  if (error.code !== "not_found") throw error;
  return null;
}

/** Fields without a value are left out. */
export const filled = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

// crypto.randomUUID needs HTTPS, which a clinic's own network may lack.
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const hasEnded = (record) => record.ended_at !== null;
