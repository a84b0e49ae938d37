// Reads the flame chart that viewer_data.c writes.

/**
 * @param {Cursor[]} columns
 * @returns {Graph}
 */
function readChart(columns) {
  const styles = readStyles(columns);
  const [timed, depths, boxStyles, totals, widths, gaps, lanes, waits] = columns;
  /** @type {Frame[]} */
  const path = [];
  while (!depths.isDone) {
    const depth = depths.next();
    const parent = depth ? path[depth - 1] : null;
    const previous = parent?.children.at(-1);
    const frame = (path[depth] = new Frame(styles[boxStyles.next()], parent, totals.next()));
    frame.lane = lanes.next();
    frame.start =
      gaps.next() + (previous?.lane === frame.lane ? previous.end : (parent?.start ?? 0));
    frame.width = widths.next();
    frame.waiting = waits.next();
    parent?.children.push(frame);
  }
  return { root: path[0], whole: settings.whole, timed: Boolean(timed.next()) };
}
