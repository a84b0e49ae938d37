// Finds frames by name, and says what share of the samples they have.

const LEAST_MATCH_SHARE = 1e-4; // narrower frames are stepped through only if nothing else matches

/** The search that finds this function alone. */
function searchFor(/** @type {Style} */ { name }) {
  return `^${escapePattern(name)}$`;
}

/**
 * Text that occurs in a name, such as "operator[]", is taken as it is; anything else is a pattern.
 * Letter case counts if the text has a capital or spells a whole name, as "^parse$" does.
 * @param {string} text
 * @param {Style[]} styles
 * @returns {{test(name: string): boolean}}
 */
function compileSearch(text, styles) {
  const body = text.replace(/^\(\?i\)/, "");
  const ignoresCase = body !== text || !/(?<!\\)[A-Z]|\[:(upper|lower):|^\^.*\$$/.test(text);
  const whole = /^\^(.*)\$$/.exec(text)?.[1].replace(/\\(.)/g, "$1");
  if (whole && `^${escapePattern(whole)}$` === text) return { test: (name) => name === whole };
  const piece = new RegExp(escapePattern(body), ignoresCase ? "i" : "");
  /* As patterns, "[truncated]" and "operator()" would match what nobody means. */
  const isName = escapePattern(body) === body || /^\[[^\]]{3,}\]$(?<!\w-\w\])|\(\)/.test(body);
  const isLiteral = isName || (/\w/.test(body) && styles.some(({ name }) => piece.test(name)));
  return isLiteral ? piece : new Pattern(body, ignoresCase);
}

class Search {
  /** @type {Set<string>} By name, since a flame chart has styles of its own. */
  #names = new Set();
  /** @type {number[]} */
  #calls = [];
  summary = "";

  /**
   * @param {string} text
   * @param {StackSelection} selection
   */
  constructor(text, selection) {
    this.text = text;
    this.selection = selection;
    if (!text) return;
    const { styles } = selection.stacks;
    try {
      const matcher = compileSearch(text, styles);
      for (const { name } of styles.slice(2)) if (matcher.test(name)) this.#names.add(name);
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      this.#names.clear();
      this.summary = `No such name, and no pattern: ${error.message}`;
      return;
    }
    this.#calls = selection.outermostCalls((style) => this.matches(style));
    this.summary = this.#summarise();
  }

  /** @param {Style} style */
  matches(style) {
    return this.#names.has(style.name);
  }

  /**
   * The outermost matches, widest first.
   * @param {Graph} graph
   */
  find({ root, reversed }) {
    /** @type {Frame[]} */
    const frames = [];
    for (const share of reversed ? [LEAST_MATCH_SHARE] : [LEAST_MATCH_SHARE, 0]) {
      if (frames.length) break;
      walk(root, (frame) => {
        const isMatch = frame !== root && this.matches(frame.style);
        if (isMatch && frame.width) frames.push(frame);
        return !isMatch && frame.width >= share * root.width && frame.mayHold(this.#calls);
      });
    }
    return frames.sort((a, b) => b.width - a.width);
  }

  /** The least and the most that may match. They differ only where the file left calls out. */
  #bounds() {
    const { total, omitted, waiting, listedFunctions, stacks } = this.selection;
    let least = this.#calls.reduce((sum, call) => sum + total.under(call), 0);
    let most = this.#calls.reduce(
      (sum, call) => sum - omitted.under(call),
      least + omitted.under(0),
    );
    // The listed sums leave out the frames behind a blocking call.
    if (!listedFunctions.length || waiting.under(0)) return [least, most];
    const matching = listedFunctions.filter(({ style }) => this.matches(style));
    least = matching.reduce((greatest, sums) => Math.max(greatest, sums.total), least);
    const isOneName = matching.length === 1 && this.text === searchFor(matching[0].style);
    const onlyFunctions = this.#calls.every((call) => stacks.styleOf(call).isFunction);
    if (onlyFunctions && (isOneName || !stacks.unlistedFunctions))
      most = Math.min(
        most,
        matching.reduce((sum, sums) => sum + sums.total, 0),
      );
    return [least, most];
  }

  #summarise() {
    const [least, most] = this.#bounds();
    const [low, high] = [least, most].map((weight) => formatShare(weight, this.selection.whole));
    if (!least && !this.#calls.length)
      return most ? `No match, unless in the ${high} left out` : "No match";
    return `Matched: ${low}${low === high ? "" : ` to ${high}`}`;
  }
}
