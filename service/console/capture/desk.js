// Which visit is open in this tab. Only the photographer's own word changes that: no address, link or reload does.

import { onErasure } from "../api/erasures.js";
import { pause } from "../api/requests.js";
import { session } from "../api/session.js";
import { announce, withdraw } from "../ui/announcements.js";
import { h } from "../ui/dom.js";
import { rich, t } from "../ui/language.js";
import { button } from "../ui/widgets.js";
import { instructionFor, refusalsOf } from "./instruction.js";
import { uploads } from "./uploads.js";
import { Visit } from "./visit.js";

const FOLLOW_UP_MS = 1000;

const CARRIED_OVER = ["protocol", "site"];

/** What must be said of a visit whose patient has been let go, if anything. */
function newsOf(visit) {
  const [instruction, refusals] = [instructionFor(visit), refusalsOf(visit)];
  if (instruction?.holds) return { text: instruction.text, action: instruction.action };
  return refusals && { text: t("Not sent"), action: refusals };
}

const keyOf = (news) => news && `${news.text} ${news.action}`;

class Desk extends EventTarget {
  #visit = null;
  /** The visits that were left, while anything can still come of them or their news has not been seen. */
  #left = new Set();
  #followed = new Set();

  get visit() {
    return (this.#visit ??= new Visit(session.recall("visit") ?? {}));
  }

  remember() {
    session.note("visit", this.visit);
    session.note(
      "left",
      [...this.#left].filter(({ examId }) => examId),
    );
  }

  /** Takes up again the visits that were being followed before a reload. */
  resume() {
    if (!this.#left.size) for (const kept of session.recall("left") ?? []) this.#followUp(new Visit(kept));
  }

  nextPatient(onFile = {}) {
    this.open(new Visit({ details: { ...this.#carriedOver, ...onFile }, onFile }));
  }

  reopen(examId) {
    const held = [this.visit, ...this.#left, ...uploads.unsent.map((each) => each.visit)];
    this.open(held.find((each) => each.examId === examId) ?? new Visit({ examId, details: this.#carriedOver }));
  }

  /** `isGone` says that the visit that was open no longer exists. */
  open(visit, { isGone = false } = {}) {
    const left = this.visit;
    this.#visit = visit;
    this.#drop(visit);
    if (left !== visit && !isGone) {
      for (const each of uploads.of(left)) if (each.refused) uploads.remove(each);
      this.#followUp(left);
    }
    this.dispatchEvent(new Event("change"));
  }

  /** The photographer has seen the open visit's instruction, so it is not announced afterwards. */
  acknowledge() {
    this.visit.known = keyOf(newsOf(this.visit));
  }

  closeGone() {
    this.open(new Visit({ details: this.#carriedOver }), { isGone: true });
  }

  /** A file from the camera's folder, whose patient may have been left while it was being written. */
  addLate(visit, file) {
    uploads.add(visit, [file]);
    if (visit !== this.visit) this.#followUp(visit);
  }

  forget({ id, patient }) {
    const isTheirs = ({ stored, details }) => (stored ? stored.exam.patient_id === id : details.patient === patient);
    for (const each of uploads.unsent) if (isTheirs(each.visit)) uploads.remove(each);
    for (const visit of this.#left) if (isTheirs(visit)) this.#drop(visit);
    if (isTheirs(this.visit)) this.closeGone();
  }

  get #carriedOver() {
    return Object.fromEntries(CARRIED_OVER.map((name) => [name, this.visit.details[name]]));
  }

  #drop(visit) {
    this.#left.delete(visit);
    withdraw(visit);
    this.remember();
  }

  /** Whatever should have kept the patient is announced, on whichever screen is open. */
  async #followUp(visit) {
    this.#left.add(visit);
    this.remember();
    if (this.#followed.has(visit)) return;
    this.#followed.add(visit);
    let told = null;
    while (this.#left.has(visit)) {
      try {
        if (visit.examId) await visit.load();
      } catch (error) {
        if (!error.passing) this.#drop(visit);
      }
      if (!this.#left.has(visit)) break;
      const news = newsOf(visit);
      if (news && ![told, visit.known].includes(keyOf(news))) told = this.#announce(visit, news);
      if (visit.isSettled) {
        if (!news || keyOf(news) === visit.known) this.#drop(visit);
        break;
      }
      await pause(FOLLOW_UP_MS);
    }
    this.#followed.delete(visit);
  }

  #announce(visit, news) {
    const goBack = () => {
      this.open(visit);
      location.hash = "#/capture";
    };
    const onDismiss = () => {
      visit.known = keyOf(news);
      this.#followUp(visit);
    };
    const lead = h("strong", rich("Earlier patient {patient}: {news}.", { patient: visit.name, news: news.text }));
    announce(visit, "bad", [lead, " ", news.action], {
      actions: button(t("Back to this patient"), goBack, ".small"),
      onDismiss,
    });
    return keyOf(news);
  }
}

export const desk = new Desk();

uploads.addEventListener("arrived", () => desk.remember());
onErasure((erased) => desk.forget(erased));
