// What the reader has chosen. It lives in the URL, so a link, a reload and Back all keep the view.

const URL_DELAY_MILLISECONDS = 100;
const GESTURE_PAUSE_MILLISECONDS = 600;

/** @typedef {[number, number]} Interval */

/**
 * "12-34" as an interval within 0 to `limit`; all of that if the text is anything else.
 * @param {string} text
 * @param {number} limit
 * @returns {Interval}
 */
function parseInterval(text, limit) {
  const [from, to] = text.split("-").map(Number);
  return from < to && from < limit ? [from, Math.min(to, limit)] : [0, limit];
}

class State {
  #values = new URLSearchParams(location.hash.slice(1));
  /** @type {(() => void)[]} */
  #listeners = [];
  #timer = 0;
  #lastSlide = -Infinity;

  constructor() {
    // Links to other tools' flame graphs search with ?s=.
    const search = new URLSearchParams(location.search).get("s");
    if (search && !location.hash) this.#values.set("search", search);
    addEventListener("popstate", () => {
      clearTimeout(this.#timer);
      this.#lastSlide = -Infinity;
      this.#values = new URLSearchParams(location.hash.slice(1));
      this.#notify();
    });
  }

  /** @param {string} key */
  get(key) {
    return this.#values.get(key) ?? "";
  }

  /**
   * For small steps, such as a typed letter. An empty value removes its key.
   * @param {Record<string, string>} changes
   */
  adjust(changes) {
    for (const [key, value] of Object.entries(changes)) {
      if (value) this.#values.set(key, value);
      else this.#values.delete(key);
    }
    // Browsers ignore a page that rewrites its URL too often.
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save("replaceState"), URL_DELAY_MILLISECONDS);
    this.#notify();
  }

  /**
   * For a step that Back should undo.
   * @param {Record<string, string>} changes
   */
  go(changes) {
    if (this.#holds(changes)) return;
    this.#save("replaceState");
    this.adjust(changes);
    this.#save("pushState");
    this.#lastSlide = -Infinity;
  }

  /**
   * For a step of a gesture, all of which Back should undo at once.
   * @param {Record<string, string>} changes
   */
  slide(changes) {
    if (this.#holds(changes)) return;
    if (performance.now() - this.#lastSlide < GESTURE_PAUSE_MILLISECONDS) this.adjust(changes);
    else this.go(changes);
    this.#lastSlide = performance.now();
  }

  /** @param {Record<string, string>} changes */
  #holds(changes) {
    return Object.entries(changes).every(([key, value]) => this.get(key) === value);
  }

  /** @param {() => void} listener called now, and after every change */
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  #notify() {
    for (const listener of this.#listeners) listener();
  }

  /** @param {"pushState" | "replaceState"} method */
  #save(method) {
    try {
      history[method](null, "", `${location.href.split("#")[0]}#${this.#values}`);
    } catch {
      // A sandboxed frame may not change its URL; the view works without.
    }
  }
}

const state = new State();
