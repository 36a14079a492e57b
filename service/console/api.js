// Calls to the public API.

import { session } from "./session.js";

export class ApiError extends Error {
  /** Takes an RFC 9457 problem. Status 0 means that no answer came. */
  constructor({ status, code, detail, request_id: requestId }) {
    super(detail);
    Object.assign(this, { status, code, requestId });
  }

  /** Whether the same request may work later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

const unreachable = () => new ApiError({ status: 0, code: "unreachable", detail: "The service cannot be reached." });

function refusal(status, type, body, key) {
  if (status === 401 && key === session.key) session.revoke();
  if (type === "application/problem+json") return new ApiError(JSON.parse(body));
  return new ApiError({ status, code: "proxy", detail: `A server on the way answered with status ${status}.` });
}

/** The response, which is a success. `wait` is how many seconds the service may hold it. */
export async function request(
  path,
  { method = "GET", json, form, wait, idempotencyKey, signal, key = session.key } = {},
) {
  const headers = {
    Authorization: `Bearer ${key}`,
    ...(json && { "Content-Type": "application/json" }),
    ...(wait && { Prefer: `wait=${wait}` }),
    ...(idempotencyKey && { "Idempotency-Key": idempotencyKey }),
  };
  const response = await fetch(path, { method, headers, signal, body: json ? JSON.stringify(json) : form }).catch(lost);
  if (response.ok) return response;
  throw refusal(response.status, response.headers.get("Content-Type"), await response.text(), key);
}

function lost(error) {
  throw error.name === "AbortError" ? error : unreachable();
}

export const get = async (path, options) => (await request(path, options)).json().catch(lost);
export const post = (path, options) => get(path, { method: "POST", ...options });
export const getBlob = async (path, options) => (await request(path, options)).blob().catch(lost);
export const erase = (path) => request(path, { method: "DELETE" });

/** A POST that reports the share sent so far, which fetch cannot. */
export function upload(path, form, { idempotencyKey, onProgress }) {
  return new Promise((resolve, reject) => {
    const { key } = session;
    const sending = new XMLHttpRequest();
    sending.open("POST", path);
    sending.setRequestHeader("Authorization", `Bearer ${key}`);
    sending.setRequestHeader("Idempotency-Key", idempotencyKey);
    sending.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 0);
    sending.onerror = () => reject(unreachable());
    sending.onload = () => {
      if (sending.status < 300) resolve(sending.responseText);
      else reject(refusal(sending.status, sending.getResponseHeader("Content-Type"), sending.responseText, key));
    };
    sending.send(form);
  }).then(JSON.parse);
}

/** Fields without a value are left out. */
export const filled = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

// crypto.randomUUID needs HTTPS, which a clinic's own network may lack.
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const hasEnded = (record) => record.ended_at !== null;
