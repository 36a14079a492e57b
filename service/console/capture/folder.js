// @ts-check
// Watching the folder that a camera writes to. A new file goes to the open patient; in any doubt, it waits in the tray.

import { pause } from "../api/requests.js";
import { session } from "../api/session.js";
import { desk } from "./desk.js";
import { keepFolder, recallFolder } from "./folder-memory.js";
import { picturesIn, Writing } from "./folder-scan.js";
import { tray } from "./tray.js";

/** @import { Visit } from "./visit.js" */
/** @typedef {"off" | "paused" | "elsewhere" | "watching" | "unreadable"} State */
/** @typedef {{writing: Writing, owner: Visit | null}} Arrival */

const SCAN_MS = 700;
/** A file dated this long before it appeared was moved or copied there, not taken. It allows for another clock. */
const OLD_MS = 120_000;
/** How many of the latest files are looked at again, in case the camera writes over one. */
const MOST_FOLLOWED = 50;

const openVisit = () => (desk.visit.hasPatient && !desk.visit.isBeingTyped ? desk.visit : null);

/** When this tab began to watch, and the files dealt with since. @returns {{since: number, done: string[]}} */
const progress = () => session.recall("folder") ?? { since: Date.now(), done: [] };

class Folder extends EventTarget {
  /** @type {State} */
  state = "off";
  /** @type {FileSystemDirectoryHandle | null} */
  handle = null;
  #stopping = new AbortController();

  /** Chrome and Edge offer it, on HTTPS or localhost. */
  isOffered = "showDirectoryPicker" in window;

  async choose() {
    const handle = await showDirectoryPicker({ id: "camera" });
    await this.stop();
    await keepFolder(session.holder.clinic, handle);
    this.#start(handle);
  }

  /** Goes on with the folder that was chosen before. After a restart the browser allows that only on a click. */
  async resume({ clicked = false } = {}) {
    if (!this.isOffered || !["off", "paused"].includes(this.state)) return;
    const handle = await recallFolder(session.holder.clinic);
    if (!handle) return;
    const permission = await (clicked ? handle.requestPermission() : handle.queryPermission());
    if (permission === "granted") return this.#start(handle);
    this.handle = handle;
    this.#become("paused");
  }

  async stop() {
    this.#stopping.abort();
    session.note("folder", undefined);
    this.#become("off");
    await keepFolder(session.holder.clinic, null);
  }

  /** @param {FileSystemDirectoryHandle} handle */
  #start(handle) {
    const { signal } = (this.#stopping = new AbortController());
    this.handle = handle;
    this.#become("elsewhere");
    // Two tabs would each send every file, perhaps to different patients.
    navigator.locks
      .request("fundusight-folder", { signal }, () => this.#watch(handle, signal))
      .catch((error) => signal.aborted || reportError(error));
  }

  /**
   * @param {FileSystemDirectoryHandle} handle
   * @param {AbortSignal} signal
   */
  async #watch(handle, signal) {
    const watch = new Watch(handle, signal);
    for (;;) {
      const began = performance.now();
      const state = await watch.scan().then(
        () => "watching",
        () => "unreadable",
      );
      signal.throwIfAborted();
      this.#become(/** @type {State} */ (state));
      await pause(Math.max(SCAN_MS, performance.now() - began), signal);
    }
  }

  /** @param {State} state */
  #become(state) {
    if (state === this.state) return;
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}

class Watch {
  /** The paths in the last scan. @type {Set<string> | null} */
  #listed = null;
  /** @type {Map<string, Arrival>} */
  #arrivals = new Map();
  /** The patient who was open when the last scan began, if that scan worked. @type {Visit | null} */
  #lastOpen = null;

  /**
   * @param {FileSystemDirectoryHandle} handle
   * @param {AbortSignal} signal
   */
  constructor(handle, signal) {
    this.handle = handle;
    this.signal = signal;
  }

  async scan() {
    const [before, now] = [this.#lastOpen, openVisit()];
    this.#lastOpen = null;
    const pictures = await picturesIn(this.handle);
    // A file that appeared while the patient was changing could be either's.
    const owner = before === openVisit() ? before : null;
    const listed = this.#listed;
    const fresh = listed ? [...pictures.keys()].filter((path) => !listed.has(path)) : await missed(pictures);
    for (const path of fresh) this.#arrivals.set(path, { writing: new Writing(), owner });
    [this.#listed, this.#lastOpen] = [new Set(pictures.keys()), now];

    for (const [at, [path, arrival]] of [...this.#arrivals].entries()) {
      const entry = pictures.get(path);
      if (!entry || (arrival.writing.wasGiven && this.#arrivals.size - at > MOST_FOLLOWED)) this.#arrivals.delete(path);
      else await this.#takeIfFinished(path, entry, arrival);
    }
  }

  /**
   * @param {string} path
   * @param {FileSystemFileHandle} entry
   * @param {Arrival} arrival
   */
  async #takeIfFinished(path, entry, { writing, owner }) {
    const isRewritten = writing.wasGiven;
    // Windows lets nobody read a file that the camera still has open.
    const file = await writing.finished(entry).catch(() => null);
    if (!file || this.signal.aborted) return;
    const onTaken = () => session.note("folder", { ...progress(), done: [...progress().done, path] });
    // Until its first file, a visit can still be given to another patient.
    const isOwned = owner && (owner.begun || owner === openVisit());
    if (!isOwned || isRewritten || file.lastModified < Date.now() - OLD_MS) return tray.hold({ file, onTaken });
    desk.addLate(owner, file);
    onTaken();
  }
}

/**
 * Of the files that are there at the start, those that came while this tab was reloading. All others are old.
 * @param {Map<string, FileSystemFileHandle>} pictures
 */
async function missed(pictures) {
  const isFirstWatch = !session.recall("folder");
  const { since, done } = progress();
  session.note("folder", { since, done });
  const paths = [];
  for (const [path, entry] of isFirstWatch ? [] : pictures) {
    if (!done.includes(path) && (await entry.getFile()).lastModified >= since) paths.push(path);
  }
  return paths;
}

export const folder = new Folder();
