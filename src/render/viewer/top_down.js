// The flame graph of a selection: equal stacks merged, and siblings in the order of their names.

/**
 * What the frames of one graph share. `widths` is by call, for a differential graph.
 * @typedef {{selection: StackSelection, widths?: Float64Array}} TopDownSource
 */

class TopDownFrame extends Frame {
  /**
   * @param {TopDownSource} source
   * @param {Frame | null} parent
   * @param {number[]} calls of one function, none of which calls another
   */
  constructor(source, parent, calls) {
    const { stacks, total, waiting, before } = source.selection;
    super(stacks.styleOf(calls[0]), parent, 0);
    this.source = source;
    this.calls = calls;
    let heaviest = 0;
    for (const call of calls) {
      const weight = total.under(call);
      if (weight > heaviest) [heaviest, this.style] = [weight, stacks.styleOf(call)];
      this.total += weight;
      this.width += source.widths?.[call] ?? weight;
      this.waiting += waiting.under(call);
      this.totalBefore += before.under(call);
    }
  }

  makeChildren() {
    const { stacks, hidden, total, before, omitted, omittedBefore, whole } = this.source.selection;
    const { ends, callStyles } = stacks;
    const callees = [];
    let [unknown, unknownBefore, isMerged] = [0, 0, this.calls.length > 1];
    for (const caller of this.calls) {
      for (let call = caller; call < ends[caller];) {
        if (!total.under(call) && !before.under(call)) {
          call = ends[call];
        } else if (call === caller || hidden[callStyles[call]]) {
          isMerged ||= call !== caller;
          unknown += omitted.own(call);
          unknownBefore += omittedBefore.own(call++);
        } else {
          callees.push(call);
          call = ends[call];
        }
      }
    }
    const groups = isMerged ? groupByFunction(stacks, callees) : callees.map((call) => [call]);
    /** @type {Frame[]} */
    const children = groups.map((calls) => {
      const child = new TopDownFrame(this.source, this, calls);
      if (child.width < settings.leastShare * whole) child.style = OMITTED;
      return child;
    });
    if (unknown || unknownBefore)
      children.push(
        Object.assign(new Frame(OMITTED, this, unknown), { totalBefore: unknownBefore }),
      );
    return children;
  }

  /** @param {number[]} calls */
  mayHold(calls) {
    return this.calls.some((own) => {
      let [low, high] = [0, calls.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (calls[middle] < own) low = middle + 1;
        else high = middle;
      }
      return calls[low] < this.source.selection.stacks.ends[own];
    });
  }
}

/**
 * @param {Stacks} stacks
 * @param {number[]} calls
 */
function groupByFunction(stacks, calls) {
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const call of calls) {
    const { key } = stacks.styleOf(call);
    if (!groups.get(key)?.push(call)) groups.set(key, [call]);
  }
  const nameOf = (/** @type {number[]} */ group) => stacks.styleOf(group[0]).name;
  return [...groups.values()].sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}

/**
 * As in flame_graph.c: removed code keeps its former width, and widens its callers by that.
 * @param {StackSelection} selection
 */
function differentialWidths({ stacks: { count, parents }, total, before }) {
  const least = settings.leastRemovedShare * before.under(0);
  const widths = new Float64Array(count);
  for (let call = count; call--;) {
    widths[call] = total.under(call) ? widths[call] + total.own(call) : before.under(call);
    if (!total.under(call) && total.under(parents[call]) && widths[call] < least) widths[call] = 0;
    if (call) widths[parents[call]] += widths[call];
  }
  return widths;
}

/**
 * @param {StackSelection} selection
 * @returns {Graph}
 */
function topDown(selection) {
  const widths = settings.differential ? differentialWidths(selection) : undefined;
  const root = new TopDownFrame({ selection, widths }, null, [0]);
  root.width = Math.max(root.width, selection.whole);
  return { root, whole: selection.whole };
}
