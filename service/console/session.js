// The API key. It lasts as long as the tab, unless the user asks this device to keep it.

const ITEM = "fundusight-key";

class Session extends EventTarget {
  key = sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
  revoked = false;

  begin(key, { remember = false } = {}) {
    if (this.key) this.forget();
    (remember ? localStorage : sessionStorage).setItem(ITEM, key);
    this.key = key;
    this.revoked = false;
    this.dispatchEvent(new Event("change"));
  }

  revoke() {
    this.forget();
    this.revoked = true;
    this.dispatchEvent(new Event("change"));
  }

  forget() {
    sessionStorage.removeItem(ITEM);
    localStorage.removeItem(ITEM);
    this.key = null;
  }
}

export const session = new Session();

// Signing out of a key that the device keeps signs out every tab that uses it.
addEventListener(
  "storage",
  ({ key, oldValue }) => key === ITEM && oldValue && oldValue === session.key && location.reload(),
);

/** The key of a sign-in link, which this takes out of the address bar. A fragment never reaches a server. */
export function takeLinkKey() {
  if (!location.hash.startsWith("#key=")) return null;
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", "/#/capture");
  return key;
}
