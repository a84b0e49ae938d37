// The sums of each function in a selection: the figures of `flame top`.

/** @type {WeakMap<StackSelection, FunctionSums[]>} */
const knownFunctions = new WeakMap();

/** @param {StackSelection} selection */
function sumByFunction(selection) {
  const { stacks, weights, hidden, total, before } = selection;
  const { count, styles, callStyles, ends } = stacks;
  const keys = stacks.keys.map((key, i) => (styles[i].isFunction && !hidden[i] ? key : 0));
  const [selfs, totals, selfsBefore, totalsBefore, heaviest] = Array.from(
    { length: 5 },
    () => new Float64Array(styles.length),
  );
  const [countedUntil, heaviestStyles] = [0, 0].map(() => new Uint32Array(styles.length));
  for (let call = 1; call < count; call++) {
    const key = keys[callStyles[call]];
    if (call < countedUntil[key]) continue;
    const weight = total.under(call);
    countedUntil[key] = ends[call];
    totals[key] += weight;
    totalsBefore[key] += before.under(call);
    if (weight <= heaviest[key]) continue;
    heaviest[key] = weight;
    heaviestStyles[key] = callStyles[call];
  }
  for (let row = 0; row < weights.calls.length; row++) {
    const key = keys[callStyles[selection.shownCall(weights.calls[row])]];
    selfs[key] += weights.self[row];
    if (settings.differential) selfsBefore[key] += weights.selfBefore[row];
  }
  /** @type {FunctionSums[]} */
  const functions = [];
  for (let key = 1; key < styles.length; key++) {
    if (!totals[key] && !totalsBefore[key]) continue;
    functions.push({
      style: styles[heaviestStyles[key] || key],
      self: selfs[key],
      total: totals[key],
      selfBefore: selfsBefore[key],
      totalBefore: totalsBefore[key],
    });
  }
  return functions;
}

/** @param {StackSelection} selection */
function functionsOf(selection) {
  if (selection.listedFunctions.length) return selection.listedFunctions;
  const functions = knownFunctions.get(selection) ?? sumByFunction(selection.atBlockingCalls);
  knownFunctions.set(selection, functions);
  return functions;
}
