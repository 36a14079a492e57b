// @ts-check
// Pictures that were fetched before they were wanted.

import { getBlob } from "./requests.js";

/** @type {Map<string, Promise<Blob | null>>} */
let early = new Map();

/**
 * These take the place of the ones fetched ahead before.
 * @param {string[]} paths
 */
export function fetchPicturesAhead(paths) {
  early = new Map(paths.map((path) => [path, early.get(path) ?? getBlob(path).catch(() => null)]));
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<Blob>}
 */
export const getPicture = async (path, signal) => (await early.get(path)) ?? getBlob(path, { signal });
