// The API key. It lasts as long as the tab, unless the user asks this device to keep it.
// A page's memory belongs to one clinic: another clinic's key only ever meets a new page.

const KEY = "fundusight-key";
const MEMORY = "fundusight-memory";
/** Stands for the key of someone whom the clinic's provider has signed in. The proof is a cookie that no script reads. */
export const BY_PROVIDER = "provider";

const store = (key, remember) => (remember ? localStorage : sessionStorage).setItem(KEY, key);
const memory = () => JSON.parse(sessionStorage.getItem(MEMORY)) ?? {};

class Session extends EventTarget {
  key = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  /** Who held the last key that this page used. It is known before any screen is shown. @type {import("api").Key} */
  holder;
  revoked = false;

  may(permission) {
    return this.holder.permissions.includes(permission);
  }

  begin(key, { remember = false } = {}) {
    if (this.key) this.#forget();
    store(key, remember);
    Object.assign(this, { key, revoked: false });
    this.dispatchEvent(new Event("change"));
  }

  admit(holder) {
    this.holder = holder;
    if (memory().owner !== holder.id) sessionStorage.setItem(MEMORY, JSON.stringify({ owner: holder.id }));
  }

  /** Gives up the key and the page. The next key, if there is one, is left for the next page to find. */
  end(nextKey, { remember = false } = {}) {
    this.#forget();
    if (nextKey) store(nextKey, remember);
    history.replaceState(null, "", "/");
    location.reload();
  }

  revoke() {
    this.#forget();
    this.revoked = true;
    this.dispatchEvent(new Event("change"));
  }

  /** What outlasts a reload but not the key. It is kept out of the address, since it may name a patient. */
  recall(name) {
    return memory()[name];
  }

  note(name, value) {
    if (this.key) sessionStorage.setItem(MEMORY, JSON.stringify({ ...memory(), [name]: value }));
  }

  /** Everything noted, by name. */
  get notes() {
    return memory();
  }

  #forget() {
    sessionStorage.clear();
    if (localStorage.getItem(KEY) === this.key) localStorage.removeItem(KEY);
    this.key = null;
  }
}

export const session = new Session();

// Signing out of a key that the device keeps signs out every tab that uses it.
addEventListener(
  "storage",
  ({ key, oldValue }) => key === KEY && oldValue && oldValue === session.key && location.reload(),
);

/** The key of a sign-in link, which this takes out of the address bar. A fragment never reaches a server. */
export function takeLinkKey() {
  if (!location.hash.startsWith("#key=")) return null;
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", "/");
  return key;
}
