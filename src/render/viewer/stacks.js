// Reads the call tree that viewer_stacks.c writes. A call is a number: the root is 0, and every
// call is followed by all that it calls.

/**
 * Weights of calls, as columns. A call may have several rows.
 * @typedef {object} Weights
 * @property {ArrayLike<number>} calls
 * @property {ArrayLike<number>} self
 * @property {ArrayLike<number>} omitted in callees that the file had no room for
 * @property {ArrayLike<number>} waiting the part of those two that was spent off the CPU
 * @property {ArrayLike<number>} selfBefore empty unless the picture is differential
 * @property {ArrayLike<number>} omittedBefore likewise
 *
 * @typedef {object} FunctionSums
 * @property {Style} style of its heaviest call
 * @property {number} self
 * @property {number} total in which recursion counts once
 * @property {number} selfBefore
 * @property {number} totalBefore
 */

const [HAS_CALLEE, HAS_SIBLING, HAS_WEIGHT, CALL_FLAGS] = [1, 2, 4, 3];

class Stacks {
  /** @type {FunctionSums[]} Where calls were left out: the heaviest functions, whole. */
  listedFunctions = [];
  /** @type {Map<number, number>} For a call that waits, the one that the wait is known by. */
  blockingCalls = new Map();

  /** @param {Cursor[]} columns */
  constructor(columns) {
    this.styles = readStyles(columns);
    /** By style. Loops over all calls are several times as quick with this as with the styles. */
    this.keys = new Uint32Array(this.styles.map(({ key }) => key));
    const [shapes, newCallees, functions, ...rest] = columns;
    const [self, omitted, waiting, selfBefore, omittedBefore, steps] = rest.map((column) =>
      column.numbers(),
    );
    this.count = shapes.count();
    this.callStyles = new Uint32Array(this.count);
    this.parents = new Uint32Array(this.count);
    /** Where the calls end that each one calls. */
    this.ends = new Uint32Array(this.count);
    const calls = this.#readCalls(shapes, newCallees);
    /** @type {Weights} */
    this.weights = { calls, self, omitted, waiting, selfBefore, omittedBefore };
    steps.forEach((count, row) => {
      let call = calls[row];
      for (let step = 0; step < count; step++) call = this.parents[call];
      if (count) this.blockingCalls.set(calls[row], call);
    });
    this.unlistedFunctions = functions.next();
    while (!functions.isDone) {
      const [style, self, total] = [functions.next(), functions.next(), functions.next()];
      const [selfBefore, totalBefore] = [functions.next(), functions.next()];
      this.listedFunctions.push({
        style: this.styles[style],
        self,
        total,
        selfBefore,
        totalBefore,
      });
    }
  }

  /**
   * Returns the calls that have weights.
   * @param {Cursor} shapes
   * @param {Cursor} newCallees
   */
  #readCalls(shapes, newCallees) {
    const { count, callStyles, parents, ends } = this;
    const hasSibling = new Uint8Array(count);
    /** @type {(number[] | undefined)[]} By style, those that it has called. */
    const callees = new Array(this.styles.length);
    const weighted = [];
    for (let call = 0, parent = 0, newest = 0; call < count; call++) {
      const shape = shapes.next();
      const known = (callees[callStyles[parent]] ??= []);
      const place = shape >> CALL_FLAGS || known.push(newCallees.next() || ++newest);
      callStyles[call] = known[place - 1];
      parents[call] = parent;
      hasSibling[call] = shape & HAS_SIBLING;
      if (shape & HAS_WEIGHT) weighted.push(call);
      if (shape & HAS_CALLEE) {
        parent = call;
        continue;
      }
      let last = call;
      for (ends[last] = call + 1; last && !hasSibling[last];)
        ends[(last = parents[last])] = call + 1;
      parent = parents[last];
    }
    return weighted;
  }

  /** @param {number} call */
  styleOf(call) {
    return this.styles[this.callStyles[call]];
  }
}
