// Other ways to look at a merged graph: filtered, bottom-up, and function by function.

/**
 * What one thread spent in one frame, in one slice of time.
 * @typedef {object} Cell
 * @property {number} box
 * @property {number} weight
 * @property {number} slice
 * @property {number} thread
 * @property {boolean} inCallees not in the frame itself, but in small frames that it calls
 * @property {boolean} isWaiting
 */

/** @returns {Cell[]} */
function readActivity() {
  return readRecords("activity").map(
    ([box, weight, slice = 0, thread = 0, inCallees, isWaiting]) => ({
      box,
      weight,
      slice,
      thread,
      inCallees: Boolean(inCallees),
      isWaiting: Boolean(isWaiting),
    }),
  );
}

/**
 * A new frame, to the right of its siblings.
 * @template {Frame} T
 * @param {T} frame
 * @param {number} total
 */
function placeLast(frame, total) {
  frame.start = frame.parent?.knownChildren.at(-2)?.end ?? frame.parent?.start ?? 0;
  frame.width = frame.total = total;
  return frame;
}

/**
 * The graph of these cells alone.
 * @param {Frame[]} frames callers before their callees
 * @param {Cell[]} cells
 * @returns {Graph}
 */
function graphOfCells(frames, cells) {
  /** @type {Map<Frame | null, {self: number, small: number, total: number, waiting: number, copy?: Frame}>} */
  const sums = new Map();
  const sumsOf = (/** @type {Frame | null} */ frame) => {
    const found = sums.get(frame) ?? { self: 0, small: 0, total: 0, waiting: 0 };
    sums.set(frame, found);
    return found;
  };
  for (const { box, weight, inCallees, isWaiting } of cells) {
    const own = sumsOf(frames[box]);
    own[inCallees ? "small" : "self"] += weight;
    own.total += weight;
    if (isWaiting) own.waiting += weight;
  }
  for (let i = frames.length; --i > 0;) {
    const own = sums.get(frames[i]);
    if (!own) continue;
    const callers = sumsOf(frames[i].parent);
    callers.total += own.total;
    callers.waiting += own.waiting;
  }
  for (const frame of frames) {
    const own = sums.get(frame);
    if (!own) continue;
    own.copy = placeLast(new Frame(frame.style, sums.get(frame.parent)?.copy ?? null), own.total);
    own.copy.self = own.self;
    own.copy.waiting = own.waiting;
    if (own.small) placeLast(new Frame(OMITTED, own.copy), own.small).self = own.small;
  }
  const root = sums.get(frames[0])?.copy ?? new Frame(frames[0].style, null);
  return { root, whole: root.total, timed: false };
}

/**
 * A frame whose children are its callers. All of them together can be a hundred times the upright
 * graph, so they are made when first looked at.
 */
class ReversedFrame extends Frame {
  /** @type {{frame: Frame, weight: number, waiting: number}[]} What the children are made of. */
  sources = [];

  get children() {
    if (this.sources.length) this.#expand();
    return this.knownChildren;
  }

  #expand() {
    /** @type {Map<string, ReversedFrame["sources"]>} */
    const byName = new Map();
    for (const source of this.sources) {
      const { name } = source.frame.style;
      const members = byName.get(name);
      if (members) members.push(source);
      else byName.set(name, [source]);
    }
    this.sources = [];
    const groups = [...byName.values()].map((members) => ({
      members,
      total: members.reduce((sum, { weight }) => sum + weight, 0),
    }));
    for (const { members, total } of groups.sort((a, b) => b.total - a.total)) {
      const child = placeLast(new ReversedFrame(members[0].frame.style, this), total);
      for (const { frame, weight, waiting } of members) {
        child.waiting += waiting;
        if (frame.parent?.parent) child.sources.push({ frame: frame.parent, weight, waiting });
      }
    }
  }
}

/**
 * The functions that were running, heaviest first, each followed by its callers.
 * @param {Graph} graph
 * @returns {Graph}
 */
function bottomUp({ root: upright, whole }) {
  const root = placeLast(new ReversedFrame(upright.style, null), upright.total);
  walk(upright, (frame) => {
    const waiting = frame.children.reduce((rest, child) => rest - child.waiting, frame.waiting);
    if (frame.self > 0 && frame.parent) root.sources.push({ frame, weight: frame.self, waiting });
    return true;
  });
  return { root, whole, timed: false, upright };
}

/**
 * @typedef {object} FunctionSums
 * @property {Style} style
 * @property {number} self
 * @property {number} total in which recursion counts once
 * @property {number} selfBefore
 * @property {number} totalBefore
 * @property {number} countedUntil on the axis
 */

/** @param {Graph} graph */
function sumByFunction({ root }) {
  /** @type {Map<string, FunctionSums>} */
  const functions = new Map();
  walk(root, (frame) => {
    const { style } = frame;
    if (style.isThread) return true;
    const sums = functions.get(style.name) ?? {
      style,
      self: 0,
      total: 0,
      selfBefore: 0,
      totalBefore: 0,
      countedUntil: 0,
    };
    functions.set(style.name, sums);
    sums.self += frame.self;
    sums.selfBefore += frame.selfBefore;
    if (frame.start >= sums.countedUntil) {
      sums.total += frame.total;
      sums.totalBefore += frame.totalBefore;
      sums.countedUntil = frame.end;
    }
    return true;
  });
  return [...functions.values()];
}
