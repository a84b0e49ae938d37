// What a graph is made of. All frames together can be millions, so most kinds of graph make a
// frame's children when they are first looked at.

/**
 * @typedef {object} Graph
 * @property {Frame} root
 * @property {number} whole the weight that is 100%
 * @property {boolean} [timed] the axis is nanoseconds, not weight
 * @property {boolean} [reversed] a frame's children are its callers
 */

class Frame {
  /** @type {Frame[] | undefined} */
  #children;
  start = 0;
  lane = 0;
  waiting = 0;
  totalBefore = 0;

  /**
   * @param {Style} style
   * @param {Frame | null} parent
   * @param {number} total
   */
  constructor(style, parent, total) {
    this.style = style;
    this.parent = parent;
    this.width = this.total = total;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** @returns {Frame[]} */
  get children() {
    if (!this.#children) {
      let { start } = this;
      this.#children = this.makeChildren();
      for (const child of this.#children) start = (child.start = start) + child.width;
    }
    return this.#children;
  }

  /** @returns {Frame[]} from left to right */
  makeChildren() {
    return [];
  }

  /**
   * False if none of these calls is this frame or behind it.
   * @param {number[]} calls in rising order
   */
  mayHold(calls) {
    return calls.length > 0;
  }

  /** Not 0 for a frame that only holds siblings of its own, none of them wider than this. */
  get widestMember() {
    return 0;
  }

  get end() {
    return this.start + this.width;
  }

  get self() {
    return this.children.reduce((rest, child) => rest - child.total, this.total);
  }

  get selfBefore() {
    return this.children.reduce((rest, child) => rest - child.totalBefore, this.totalBefore);
  }

  /** Whether it is "all". */
  get isWhole() {
    return !this.parent && !this.style.isFunction;
  }
}

/**
 * Visits parents before their children, left to right, and goes deeper where `visit` returns true.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} visit
 */
function walk(root, visit) {
  const pending = [root];
  for (let frame; (frame = pending.pop());) {
    if (!visit(frame)) continue;
    const children = frame.children;
    for (let i = children.length; i--;) pending.push(children[i]);
  }
}
