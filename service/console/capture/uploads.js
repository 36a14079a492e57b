// The files to send. They outlive the capture screen and their visit's turn, so that moving on loses nothing.

import { filled, get, newIdempotencyKey, persistently, upload } from "../api/requests.js";
import { session } from "../api/session.js";
import { t } from "../ui/language.js";
import { explain } from "../ui/problems.js";

const QUICK_TRIES = 3;
const RETRY_EVERY_MS = 15_000;

const isRefusal = (error) => !error.passing && error.name !== "AbortError";

/**
 * Each upload has its `visit` and `file`; a `percent` while it moves; an `error` while it rests, and then `refused` or
 * `canceled` if it will not go on by itself; `delayed` once it has met trouble; and a `jobId` when it has arrived.
 */
class Uploads extends EventTarget {
  unsent = [];
  #busyVisits = new Set();

  /** Whether closing the page would abandon a photograph that could still be sent. */
  get atRisk() {
    return this.unsent.some((each) => !each.refused);
  }

  of(visit) {
    return this.unsent.filter((each) => each.visit === visit);
  }

  /** `stated` is the eye and field that the photographer meant. */
  add(visit, files, stated = {}) {
    const added = files.map((file) => ({ key: newIdempotencyKey(), visit, file, stated, percent: null }));
    visit.expect(added);
    this.unsent.push(...added);
    this.#sendAll(visit);
  }

  retry(each) {
    Object.assign(each, { error: null, canceled: false });
    this.#sendAll(each.visit);
  }

  resume() {
    for (const each of this.unsent) if (each.error && !each.refused && !each.canceled) this.retry(each);
  }

  cancel(each) {
    Object.assign(each, { error: t("You stopped it."), canceled: true, delayed: true, percent: null });
    each.stopping?.abort();
    this.#changed();
  }

  remove(each) {
    this.unsent = this.unsent.filter((other) => other !== each);
    each.stopping?.abort();
    if (!each.jobId) each.visit.forget(each);
    this.#changed();
  }

  // A visit's files go one at a time, so that one bad file refuses no other. No visit waits for another.
  async #sendAll(visit) {
    this.#changed();
    if (this.#busyVisits.has(visit)) return;
    this.#busyVisits.add(visit);
    for (let next; (next = this.of(visit).find((each) => !each.error));) await this.#deliver(next);
    this.#busyVisits.delete(visit);
  }

  async #deliver(each) {
    const { signal } = (each.stopping = new AbortController());
    const onTrouble = () => (each.delayed = true);
    const send = () => (each.visit.examId ? this.#join(each, signal) : this.#open(each, signal));
    try {
      await persistently(send, { signal, tries: QUICK_TRIES, onTrouble });
    } catch (error) {
      if (!signal.aborted) Object.assign(each, { error: explain(error), refused: isRefusal(error), delayed: true });
    }
    each.percent = null;
    this.#changed();
  }

  /**
   * Every file that tries to open a visit uses the visit's key, so the service opens it once. If the key is taken, an
   * earlier file arrived though its answer did not, and repeating that one tells which visit it opened.
   */
  async #open(each, signal) {
    const { visit } = each;
    visit.openers.add(each);
    for (const opener of new Set([each, ...visit.openers])) {
      try {
        const exam = await this.#post(
          "/v1/exams",
          opener,
          { ...visit.details, join: true },
          { idempotencyKey: visit.key, signal },
        );
        return this.#arrived(opener, exam);
      } catch (error) {
        if (isRefusal(error)) visit.openers.delete(opener);
        if (error.code !== "idempotency_key_reused" || !visit.openers.size) throw error;
        opener.percent = null;
      }
    }
  }

  async #join(each, signal) {
    const path = `/v1/exams/${each.visit.examId}`;
    const exam = await this.#post(`${path}/images`, each, {}, { idempotencyKey: each.key, signal }).catch((error) => {
      // It had arrived, and the visit has been corrected since.
      if (error.code === "idempotency_key_reused") return get(path, { signal });
      throw error;
    });
    this.#arrived(each, exam);
  }

  #post(path, each, details, options) {
    const form = new FormData();
    for (const [name, value] of Object.entries(filled({ ...details, ...each.stated }))) form.set(name, value);
    form.set("images", each.file, "photograph");
    const onProgress = (share) => {
      each.percent = Math.round(100 * share);
      this.#changed();
    };
    return upload(path, form, { ...options, onProgress });
  }

  #arrived(each, exam) {
    each.visit.receive(each, exam);
    this.unsent = this.unsent.filter((other) => other !== each);
    this.dispatchEvent(new Event("arrived"));
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export const uploads = new Uploads();

setInterval(() => uploads.resume(), RETRY_EVERY_MS);
addEventListener("online", () => uploads.resume());
session.addEventListener("change", () => uploads.resume());
