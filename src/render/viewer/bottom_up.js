// Graphs in which a frame's children are its callers, heaviest first.

const END_OF_LIST = -1;

/**
 * Weighted calls on their way to the root. Each is in the list of the one frame that it has reached.
 * @typedef {object} Climb
 * @property {StackSelection} selection
 * @property {Uint32Array} calls where each stands now
 * @property {ArrayLike<number>} weights
 * @property {(row: number) => number} waiting
 * @property {Int32Array} next
 * @property {(BottomUpFrame | undefined)[]} framesByKey empty, except while children are made
 */

class BottomUpFrame extends Frame {
  first = END_OF_LIST;
  heaviest = 0;
  /** The part of the total whose callers the file had no room for. */
  unknown = 0;

  /**
   * @param {Climb} climb
   * @param {Style} style
   * @param {Frame | null} parent
   */
  constructor(climb, style, parent) {
    super(style, parent, 0);
    this.climb = climb;
  }

  /**
   * Takes a row into this frame's list, and moves it on to its caller.
   * @param {number} row
   */
  take(row) {
    const { selection, calls, weights, waiting, next } = this.climb;
    const { stacks } = selection;
    if (weights[row] > this.heaviest) {
      this.heaviest = weights[row];
      this.style = stacks.styleOf(calls[row]);
    }
    this.width = this.total += weights[row];
    this.waiting += waiting(row);
    calls[row] = selection.shownCall(stacks.parents[calls[row]]);
    next[row] = this.first;
    this.first = row;
  }

  /** @param {FunctionSums[]} exact self weights, which may be more than the list holds */
  makeChildren(exact = []) {
    const { selection, calls, next, framesByKey } = this.climb;
    /** @type {BottomUpFrame[]} */
    const children = [];
    const childFor = (/** @type {Style} */ style) =>
      (framesByKey[style.key] ??=
        children[children.push(new BottomUpFrame(this.climb, style, this)) - 1]);
    for (let row = this.first, following; row !== END_OF_LIST; row = following) {
      following = next[row];
      if (calls[row]) childFor(selection.stacks.styleOf(calls[row])).take(row);
    }
    let { unknown } = this;
    for (const { style, self } of exact.filter(({ self }) => self)) {
      const child = childFor(style);
      unknown -= child.unknown = self - child.total;
      child.width = child.total = self;
    }
    for (const { style } of children) framesByKey[style.key] = undefined;
    children.sort((a, b) => b.total - a.total);
    return unknown > 0 ? [...children, new Frame(OMITTED, this, unknown)] : children;
  }
}

class BottomUpRoot extends BottomUpFrame {
  makeChildren() {
    return super.makeChildren(this.climb.selection.listedFunctions);
  }
}

/**
 * @param {StackSelection} selection
 * @param {ArrayLike<number>} calls
 * @param {Climb["weights"]} weights
 * @param {Climb["waiting"]} waiting
 * @returns {Climb}
 */
function startClimb(selection, calls, weights, waiting) {
  return {
    selection,
    calls: new Uint32Array(calls).map((call) => selection.shownCall(call)),
    weights,
    waiting,
    next: new Int32Array(calls.length),
    framesByKey: new Array(selection.stacks.styles.length),
  };
}

/**
 * The functions that were running, each followed by its callers.
 * @param {StackSelection} selection
 * @returns {Graph}
 */
function bottomUp({ atBlockingCalls: selection }) {
  const { calls, self, waiting } = selection.weights;
  const climb = startClimb(selection, calls, self, (row) => Math.min(waiting[row], self[row]));
  const root = new BottomUpRoot(climb, selection.stacks.styleOf(0), null);
  for (let row = calls.length; row--;) {
    if (!self[row]) continue;
    climb.next[row] = root.first;
    root.first = row;
  }
  root.width = root.total = selection.total.under(0);
  root.waiting = selection.waiting.under(0);
  root.unknown = selection.omitted.under(0);
  return { root, whole: selection.whole, reversed: true };
}

/**
 * One function, followed by its callers.
 * @param {StackSelection} selection
 * @param {number[]} calls its outermost
 * @returns {Graph}
 */
function callersOf(selection, calls) {
  const totals = calls.map((call) => selection.total.under(call));
  const climb = startClimb(selection, calls, totals, (row) => selection.waiting.under(calls[row]));
  const root = new BottomUpFrame(climb, selection.stacks.styleOf(calls[0]), null);
  calls.forEach((_, row) => root.take(row));
  return { root, whole: selection.whole, reversed: true };
}
