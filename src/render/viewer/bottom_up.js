// Graphs in which a frame's children are its callers, heaviest first.

const LIGHT_SHARE = 1e-4; // a frame with less is too narrow to draw until the reader zooms in
const FEWEST_ROWS_TO_SET_ASIDE = 3;

/**
 * Weighted calls on their way to the root. Each is in the list of the one frame that it has reached.
 * @typedef {object} CallerWalk
 * @property {StackSelection} selection
 * @property {Uint32Array} calls where each stands now
 * @property {Float64Array} weights
 * @property {((row: number) => number) | undefined} waiting
 * @property {number} leastWeight of a frame that is not light
 * @property {Float64Array} totalsByKey zeros, except while children are made
 * @property {(BottomUpFrame | undefined)[]} framesByKey empty, likewise
 */

class BottomUpFrame extends Frame {
  /** @type {number[]} */
  rows = [];
  heaviest = 0;
  /** The part of the total whose callers the file had no room for. */
  unknown = 0;

  /**
   * @param {CallerWalk} callerWalk
   * @param {Style} style
   * @param {Frame | null} parent
   */
  constructor(callerWalk, style, parent) {
    super(style, parent, 0);
    this.callerWalk = callerWalk;
  }

  /**
   * Takes a row into this frame's list, and moves it on to its caller.
   * @param {number} row
   */
  take(row) {
    const { selection, calls, weights, waiting } = this.callerWalk;
    const { stacks } = selection;
    if (weights[row] > this.heaviest) {
      this.heaviest = weights[row];
      this.style = stacks.styleOf(calls[row]);
    }
    this.width = this.total += weights[row];
    if (waiting) this.waiting += waiting(row);
    calls[row] = selection.shownCall(stacks.parents[calls[row]]);
    this.rows.push(row);
  }

  /**
   * Sorts rows into frames, heaviest first.
   * @param {number[]} rows
   * @param {Frame | null} parent
   * @param {FunctionSums[]} exact self weights, which may be more than the rows hold
   */
  divide(rows, parent, exact = []) {
    const { selection, calls, framesByKey } = this.callerWalk;
    const { keys, callStyles, styles } = selection.stacks;
    /** @type {BottomUpFrame[]} */
    const frames = [];
    const add = (/** @type {Style} */ style) =>
      (framesByKey[style.key] =
        frames[frames.push(new BottomUpFrame(this.callerWalk, style, parent)) - 1]);
    for (const row of rows) {
      const style = callStyles[calls[row]];
      if (calls[row]) (framesByKey[keys[style]] ?? add(styles[style])).take(row);
    }
    for (const { style, self } of exact.filter(({ self }) => self)) {
      const frame = framesByKey[style.key] ?? add(style);
      this.unknown -= frame.unknown = self - frame.total;
      frame.width = frame.total = self;
    }
    for (const { style } of frames) framesByKey[style.key] = undefined;
    return frames.sort((a, b) => b.total - a.total);
  }

  /**
   * Moves the rows of children that are too narrow to draw into one frame.
   * @returns {Frame[]} that frame, if there is a need for it
   */
  #setLightRowsAside() {
    const { selection, calls, weights, totalsByKey, leastWeight } = this.callerWalk;
    const { keys, callStyles } = selection.stacks;
    const rows = this.rows.filter((row) => calls[row]);
    if (rows.length < FEWEST_ROWS_TO_SET_ASIDE) return [];
    const rowKeys = rows.map((row) => keys[callStyles[calls[row]]]);
    rows.forEach((row, i) => (totalsByKey[rowKeys[i]] += weights[row]));
    const light = new LightFrames(this.callerWalk, { ...OMITTED }, this);
    this.rows = rows.filter((row, i) => {
      const total = totalsByKey[rowKeys[i]];
      if (total >= leastWeight) return true;
      light.rows.push(row);
      light.width = light.total += weights[row];
      light.heaviest = Math.max(light.heaviest, total);
      return false;
    });
    for (const key of rowKeys) totalsByKey[key] = 0;
    return light.total ? [light] : [];
  }

  /** @returns {Frame[]} */
  makeChildren() {
    const exact = this.isWhole ? this.callerWalk.selection.listedFunctions : [];
    const light = exact.length ? [] : this.#setLightRowsAside();
    const heavy = this.divide(this.rows.splice(0), this, exact);
    return [
      ...heavy,
      ...light,
      ...(this.unknown > 0 ? [new Frame(OMITTED, this, this.unknown)] : []),
    ];
  }
}

/** Most frames of a large graph are in these, and are never made. */
class LightFrames extends BottomUpFrame {
  get widestMember() {
    return this.heaviest;
  }

  makeChildren() {
    return this.divide(this.rows.splice(0), this.parent);
  }
}

/**
 * @param {StackSelection} selection
 * @param {ArrayLike<number>} calls
 * @param {CallerWalk["weights"]} weights
 * @param {CallerWalk["waiting"]} waiting
 * @returns {CallerWalk}
 */
function startWalk(selection, calls, weights, waiting) {
  return {
    selection,
    calls: selection.hiddenTraits
      ? new Uint32Array(calls).map((call) => selection.shownCall(call))
      : new Uint32Array(calls),
    weights,
    waiting: selection.waiting.under(0) ? waiting : undefined,
    leastWeight: LIGHT_SHARE * weights.reduce((sum, weight) => sum + weight, 0),
    totalsByKey: new Float64Array(selection.stacks.styles.length),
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
  const callerWalk = startWalk(selection, calls, new Float64Array(self), (row) =>
    Math.min(waiting[row], self[row]),
  );
  const root = new BottomUpFrame(callerWalk, selection.stacks.styleOf(0), null);
  for (let row = 0; row < calls.length; row++) if (self[row]) root.rows.push(row);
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
  const totals = new Float64Array(calls).map((call) => selection.total.under(call));
  const callerWalk = startWalk(selection, calls, totals, (row) => selection.waiting.under(calls[row]));
  const root = new BottomUpFrame(callerWalk, selection.stacks.styleOf(calls[0]), null);
  calls.forEach((_, row) => root.take(row));
  return { root, whole: selection.whole, reversed: true };
}
