// The samples and frames that the reader has chosen. Every figure comes from here, and none from
// what is drawn.

/** The sums of some columns of weights, for a call or for all that it calls. */
class Sums {
  /** @type {Float64Array | undefined} By call, the sum over earlier ones; absent if all are 0. */
  #running;

  /**
   * @param {Stacks} stacks
   * @param {ArrayLike<number>} calls
   * @param {ArrayLike<number>[]} columns
   */
  constructor({ count, ends }, calls, ...columns) {
    this.ends = ends;
    for (const column of columns)
      for (let row = 0; row < column.length; row++)
        if (column[row])
          (this.#running ??= new Float64Array(count + 1))[calls[row] + 1] += column[row];
    const running = this.#running;
    if (running) for (let call = 0; call < count; call++) running[call + 1] += running[call];
  }

  /** @param {number} call */
  own(call) {
    return this.#running ? this.#running[call + 1] - this.#running[call] : 0;
  }

  /** @param {number} call */
  under(call) {
    return this.#running ? this.#running[this.ends[call]] - this.#running[call] : 0;
  }
}

class StackSelection {
  /** @type {Uint32Array | undefined} */
  #shownCalls;
  /** @type {StackSelection | undefined} */
  #atBlockingCalls;

  /**
   * @param {Stacks} stacks
   * @param {Weights} weights
   * @param {number} hiddenTraits a frame with one of these is left out, and counts as its caller
   */
  constructor(stacks, weights = stacks.weights, hiddenTraits = 0) {
    this.stacks = stacks;
    this.weights = weights;
    this.hiddenTraits = hiddenTraits;
    /** By style. */
    this.hidden = new Uint8Array(stacks.styles.length);
    if (hiddenTraits)
      stacks.styles.forEach((style, i) => (this.hidden[i] = style.traits & hiddenTraits));
    this.total = new Sums(stacks, weights.calls, weights.self, weights.omitted);
    this.omitted = new Sums(stacks, weights.calls, weights.omitted);
    this.waiting = new Sums(stacks, weights.calls, weights.waiting);
    this.before = new Sums(stacks, weights.calls, weights.selfBefore, weights.omittedBefore);
    this.omittedBefore = new Sums(stacks, weights.calls, weights.omittedBefore);
    this.hasAllSamples = weights === stacks.weights;
    /** The weight that is 100%. */
    this.whole = this.hasAllSamples ? settings.whole || this.before.under(0) : this.total.under(0);
  }

  /** Exact sums that make up for the calls that were left out, where they apply. */
  get listedFunctions() {
    return this.hasAllSamples && !this.hiddenTraits ? this.stacks.listedFunctions : [];
  }

  /**
   * The call itself or, if it is hidden, its nearest caller that is not.
   * @param {number} call
   */
  shownCall(call) {
    if (!this.hiddenTraits) return call;
    if (!this.#shownCalls) {
      const { count, callStyles, parents } = this.stacks;
      const shown = (this.#shownCalls = new Uint32Array(count));
      for (let i = 0; i < count; i++) shown[i] = this.hidden[callStyles[i]] ? shown[parents[i]] : i;
    }
    return this.#shownCalls[call];
  }

  /**
   * The calls with such a style that have weight and no such caller, so that no sample counts twice.
   * @param {(style: Style) => boolean} isWanted
   */
  outermostCalls(isWanted) {
    const { count, callStyles, ends, styles } = this.stacks;
    const wanted = this.hidden.map((isHidden, i) => Number(!isHidden && isWanted(styles[i])));
    const calls = [];
    for (let call = 1; call < count;) {
      if (!wanted[callStyles[call]]) {
        call++;
        continue;
      }
      if (this.total.under(call) || this.before.under(call)) calls.push(call);
      call = ends[call];
    }
    return calls;
  }

  /**
   * As in `flame top`: every wait ends in the scheduler, so it counts for the call that blocked.
   * @returns {StackSelection}
   */
  get atBlockingCalls() {
    return this.stacks.blockingCalls.size ? (this.#atBlockingCalls ??= this.#moveWaits()) : this;
  }

  #moveWaits() {
    const [calls, self, omitted, waiting] = /** @type {const} */ ([
      "calls",
      "self",
      "omitted",
      "waiting",
    ]).map((column) => Array.from(this.weights[column]));
    for (let row = calls.length; row--;) {
      const moved = Math.min(self[row], waiting[row]);
      const call = this.stacks.blockingCalls.get(calls[row]);
      if (!moved || call === undefined) continue;
      self[row] -= moved;
      waiting[row] -= moved;
      calls.push(call);
      self.push(moved);
      omitted.push(0);
      waiting.push(moved);
    }
    const weights = { ...this.weights, calls, self, omitted, waiting };
    const { whole, hasAllSamples } = this;
    const moved = new StackSelection(this.stacks, weights, this.hiddenTraits);
    return Object.assign(moved, { whole, hasAllSamples });
  }
}
