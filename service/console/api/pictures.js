// @ts-check
// Pictures that were fetched and decoded before they were wanted.

import { getBlob } from "./requests.js";

/** @type {Map<string, Promise<ImageBitmap | null>>} */
let early = new Map();

/** @param {string} path */
const decoded = (path) =>
  getBlob(path)
    .then((blob) => createImageBitmap(blob))
    .catch(() => null);

/**
 * These take the place of the ones fetched ahead before.
 * @param {string[]} paths
 */
export function fetchPicturesAhead(paths) {
  early = new Map(paths.map((path) => [path, early.get(path) ?? decoded(path)]));
}

/**
 * Each is given once, since its taker closes it.
 * @param {string} path
 */
export function takeEarlyPicture(path) {
  const picture = early.get(path);
  early.delete(path);
  return picture;
}
