// Reads the styles that style_columns.c writes.

/**
 * @typedef {object} Style
 * @property {number} key equal for one function, or one thread, and small enough to be an index
 * @property {string} name
 * @property {string} brief without template arguments
 * @property {string} unqualified
 * @property {number} colour
 * @property {number} swatch
 * @property {string} module
 * @property {string} file
 * @property {number} line
 * @property {number} traits
 * @property {boolean} isFunction not a thread, the root, or a stand-in for frames
 */

/** As in style.h. */
const TRAIT = { folded: 1, kernel: 2, library: 4, inlined: 8, changed: 16, blamed: 32 };

/** @type {Style} Of frames that the file had no room for. */
const OMITTED = {
  key: 0,
  name: "[small frames]",
  brief: "",
  unqualified: "",
  colour: 0x9aa1ac,
  swatch: -1,
  module: "",
  file: "",
  line: 0,
  traits: 0,
  isFunction: false,
};

/**
 * Takes the first two columns.
 * @param {Cursor[]} columns
 */
function readStyles(columns) {
  const [lines, cursor] = columns.splice(0, 2);
  const texts = ["", ...lines.text().split("\n")];
  const references = () => {
    let count = 0;
    return () => {
      const code = cursor.next();
      return code === 1 ? ++count : Math.max(code - 1, 0);
    };
  };
  const [nextFunction, nextText] = [references(), references()];
  /** @type {number[]} */
  const functionKeys = [];
  /** @type {Map<string, number>} */
  const otherKeys = new Map();
  const styles = [OMITTED];
  while (!cursor.isDone) {
    const [colour, swatch, traits] = [cursor.next(), cursor.next(), cursor.next()];
    const [line, number, name] = [cursor.next(), nextFunction(), texts[nextText()]];
    const brief = texts[nextText()] || name;
    const unqualified = texts[nextText()] || brief;
    const [module, file] = [texts[nextText()], texts[nextText()]];
    const isFunction = number > 0;
    if (!isFunction && !otherKeys.has(name)) otherKeys.set(name, styles.length);
    const key = isFunction ? (functionKeys[number] ??= styles.length) : (otherKeys.get(name) ?? 0);
    const style = { key, name, brief, unqualified, colour, swatch, module, file, line, traits };
    styles.push(Object.assign(style, { isFunction }));
  }
  return styles;
}

/** @param {Style} style */
function placeOf({ file, line }) {
  return file && line ? `${file}:${line}` : file;
}

/** @param {Style} style */
function meaningOf(style) {
  if (style === OMITTED) return "too small to be kept in this file";
  return settings.legend.find(({ swatch }) => swatch === style.swatch)?.meaning ?? "";
}
