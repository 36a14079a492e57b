// @ts-check
// Finding the pictures that a camera has written to a folder, and telling when each is whole.

const MOST_DEPTH = 3;
// DICOM files often have no extension, or end in a number.
const PICTURE_NAME = /^[^.~][^.]*$|^[^.~].*\.(jpe?g|jp2|png|tiff?|bmp|webp|hei[cf]|avif|dcm|dicom|\d+)$/i;
const STILL_SCANS = 2;
/** A JPEG without its end mark is still being written, unless its camera pads the end. */
const STILL_SCANS_WITHOUT_END = 20;
const [JPEG_START, JPEG_END] = ["255,216", "255,217"];

/**
 * Every picture in a folder and its subfolders, by its path.
 * @param {FileSystemDirectoryHandle} folder
 * @returns {Promise<Map<string, FileSystemFileHandle>>}
 */
export async function picturesIn(folder, depth = 0) {
  const found = new Map();
  for await (const [name, entry] of folder.entries()) {
    if (entry.kind === "file" && PICTURE_NAME.test(name)) found.set(name, entry);
    if (entry.kind !== "directory" || depth === MOST_DEPTH) continue;
    for (const [path, file] of await picturesIn(entry, depth + 1)) found.set(`${name}/${path}`, file);
  }
  return found;
}

/** @param {Blob} bytes */
const codesOf = async (bytes) => new Uint8Array(await bytes.arrayBuffer()).join();

/** One file, looked at in each scan. */
export class Writing {
  #state = "";
  #stillScans = 0;
  #givenState = "";

  /** Whether an earlier content of it has been given. */
  get wasGiven() {
    return this.#givenState !== "";
  }

  /**
   * A copy of it, once for each content that has stopped changing. The camera may delete its own file at any time.
   * @param {FileSystemFileHandle} handle
   */
  async finished(handle) {
    const file = await handle.getFile();
    const state = `${file.size} ${file.lastModified}`;
    this.#stillScans = state === this.#state ? this.#stillScans + 1 : 0;
    this.#state = state;
    if (!file.size || state === this.#givenState || this.#stillScans < STILL_SCANS) return null;
    const isCut = (await codesOf(file.slice(0, 2))) === JPEG_START && (await codesOf(file.slice(-2))) !== JPEG_END;
    if (isCut && this.#stillScans < STILL_SCANS_WITHOUT_END) return null;
    const copy = new File([await file.arrayBuffer()], file.name, { lastModified: file.lastModified });
    this.#givenState = state;
    return copy;
  }
}
