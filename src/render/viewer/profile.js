// Reads the tables that viewer_data.c writes.

/**
 * @typedef {object} Settings
 * @property {string} title
 * @property {string} subtitle
 * @property {string} summary
 * @property {string[]} warnings
 * @property {{swatch: number, meaning: string, colour: number}[]} legend
 * @property {string} countName
 * @property {string} nameType
 * @property {string} font
 * @property {number} fontSize
 * @property {number} fontWidth
 * @property {number} frameHeight
 * @property {number} whole the weight that is 100%
 * @property {number} factor
 * @property {number} decimals
 * @property {number} nanosecondsPerUnit
 * @property {{nanoseconds: number, bytes: number}} scale per unit of weight; 0 for plain counts
 * @property {boolean} differential
 * @property {boolean} negate
 * @property {boolean} inverted
 * @property {string} theme
 * @property {number[] | null} background
 * @property {string} [firstView]
 * @property {{threads: string[], slices: number, duration: number} | null} [activity]
 *
 * @typedef {object} Style
 * @property {string} name
 * @property {string} brief without template arguments
 * @property {string} unqualified
 * @property {string} fill
 * @property {string} meaning
 * @property {string} module
 * @property {string} place
 * @property {boolean} isThread
 * @property {boolean} hidesFrames it stands for frames that the file had no room for
 *
 * @typedef {object} Graph
 * @property {Frame} root
 * @property {number} whole the weight that is 100%
 * @property {boolean} timed the axis is nanoseconds, not weight
 * @property {Frame} [upright] for a bottom-up graph, the root that it was made from
 */

/** @param {string} id */
function readText(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** @param {string} id */
function readLines(id) {
  return readText(id).split("\n").slice(0, -1);
}

/** @param {string} id */
function readRecords(id) {
  return readLines(id).map((line) => line.split(" ").map(Number));
}

/** @type {Settings} */
const settings = JSON.parse(readText("settings"));

/** @type {Style} Of frames that the file had no room for. */
const OMITTED = {
  name: "[small frames]",
  brief: "",
  unqualified: "",
  fill: "rgb(154,161,172)",
  meaning: "too small to be kept in this file",
  module: "",
  place: "",
  isThread: false,
  hidesFrames: true,
};

class Frame {
  /** @type {Frame[]} */
  knownChildren = [];
  start = 0;
  width = 0;
  lane = 0;
  total = 0;
  self = 0;
  waiting = 0;
  totalBefore = 0;
  selfBefore = 0;

  /**
   * @param {Style} style
   * @param {Frame | null} parent
   */
  constructor(style, parent) {
    this.style = style;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    parent?.knownChildren.push(this);
  }

  get children() {
    return this.knownChildren;
  }

  get end() {
    return this.start + this.width;
  }
}

/**
 * Visits callers before their callees, left to right, and goes deeper where `visit` returns true.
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

/**
 * @param {string} name
 * @returns {Style[]}
 */
function readStyles(name) {
  const texts = ["", ...readLines(`${name}-texts`)];
  const meanings = new Map(settings.legend.map((entry) => [entry.swatch, entry.meaning]));
  const styles = readRecords(`${name}-styles`).map(([colour, swatch = 0, ...rest]) => {
    const [full, unqualified, brief, module, file] = rest.splice(0, 5).map((text) => texts[text]);
    const [line, isThread, isFolded] = rest;
    return {
      name: full ?? "",
      brief: brief || full || "",
      unqualified: unqualified || brief || full || "",
      fill: rgb(colour),
      meaning: meanings.get(swatch) ?? "",
      module: module ?? "",
      place: file && line ? `${file}:${line}` : (file ?? ""),
      isThread: Boolean(isThread),
      hidesFrames: Boolean(isFolded),
    };
  });
  return [OMITTED, ...styles];
}

/**
 * @param {string} name
 * @returns {Graph & {frames: Frame[]}}
 */
function readGraph(name) {
  const styles = readStyles(name);
  /** @type {Frame[]} */
  const path = [];
  const frames = readRecords(`${name}-boxes`).map((record) => {
    const [depth, style = 0, total = 0, width, gap = 0, lane = 0, ...rest] = record;
    const parent = depth ? path[depth - 1] : null;
    const previous = parent?.children.at(-1);
    const frame = (path[depth] = new Frame(styles[style], parent));
    frame.start = gap + (previous?.lane === lane ? previous.end : (parent?.start ?? 0));
    frame.width = width || total;
    frame.lane = lane;
    frame.total = frame.self = total;
    [frame.waiting = 0, frame.totalBefore = 0, frame.selfBefore = 0] = rest;
    if (parent) parent.self -= total;
    return frame;
  });
  const timed = Boolean(document.querySelector(`#${name}-boxes.timed`));
  return { root: frames[0], frames, whole: settings.whole || frames[0].totalBefore, timed };
}
