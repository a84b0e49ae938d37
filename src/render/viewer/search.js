// Finds frames by name.

class Search {
  /** @type {Map<Style, boolean>} */
  #verdicts = new Map();
  #pattern;

  /**
   * @param {string} text a regular expression or a piece of a name, such as "operator[]"; letter
   *   case counts only if it has a capital
   */
  constructor(text) {
    this.text = text;
    const flags = /(?<!\\)[A-Z]/.test(text) ? "" : "i";
    const literal = Search.escape(text);
    try {
      this.#pattern = new RegExp(`${literal}|${new RegExp(text).source}`, flags);
    } catch {
      this.#pattern = new RegExp(literal, flags);
    }
  }

  /** @param {string} text */
  static escape(text) {
    return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  }

  /** @param {Style} style */
  matches(style) {
    let verdict = this.#verdicts.get(style);
    if (verdict === undefined) {
      verdict = this.text !== "" && !style.hidesFrames && this.#pattern.test(style.name);
      this.#verdicts.set(style, verdict);
    }
    return verdict;
  }

  /**
   * The outermost matches, so that no sample is counted twice, widest first.
   * @param {Frame} root
   * @param {number} leastWidth
   */
  find(root, leastWidth = 0) {
    /** @type {Frame[]} */
    const frames = [];
    let mayBeMore = false;
    walk(root, (frame) => {
      const isMatch = frame !== root && this.matches(frame.style);
      if (isMatch) frames.push(frame);
      mayBeMore ||= !isMatch && frame.style.hidesFrames;
      return !isMatch && frame.width >= leastWidth;
    });
    return { frames: frames.sort((a, b) => b.width - a.width), mayBeMore };
  }

  /** @param {Graph} graph */
  summarise(graph) {
    if (!this.text) return "";
    const { frames, mayBeMore } = this.find(graph.upright ?? graph.root);
    if (!frames.length) return mayBeMore ? "No match, unless in frames left out" : "No match";
    const weight = frames.reduce((sum, frame) => sum + frame.total, 0);
    return `Matched: ${mayBeMore ? "at least " : ""}${formatShare(weight, graph.whole)}`;
  }
}
