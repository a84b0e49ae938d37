// What viewer_data.c says of a picture. A page has one for each metric.

/**
 * @typedef {object} Settings
 * @property {string} title
 * @property {string} subtitle
 * @property {string} summary
 * @property {string[]} warnings
 * @property {{name: string, file: string}[]} links
 * @property {{swatch: number, meaning: string, colour: number}[]} legend
 * @property {string} metric
 * @property {string} countName
 * @property {string} nameType
 * @property {string} font
 * @property {number} fontSize
 * @property {number} fontWidth
 * @property {number} frameHeight
 * @property {number} leastShare narrower frames are not drawn
 * @property {number} whole the weight that is 100%
 * @property {number} factor
 * @property {number} decimals
 * @property {number} nanosecondsPerUnit
 * @property {{nanoseconds: number, bytes: number}} scale per unit of weight; 0 for plain counts
 * @property {boolean} differential
 * @property {boolean} tested a function without a finding is within noise
 * @property {number} baseScale multiplies the base before the two sides are compared
 * @property {number} leastRemovedShare of the base; lighter code that was removed is not drawn
 * @property {boolean} negate
 * @property {boolean} inverted
 * @property {string} theme
 * @property {number[] | null} background
 * @property {string} [firstView]
 * @property {{threads: string[], slices: number, duration: number} | null} [activity]
 */

// In pixels.
const LEAST_TOUCH_FRAME_HEIGHT = 24;
const LEAST_TOUCH_FONT_SIZE = 12;

/** @type {Settings} Of the metric that is shown. */
let settings;

/** @returns {Settings[]} */
function readSettings() {
  const all = [];
  for (let text; (text = readText(`settings-${all.length}`));) all.push(JSON.parse(text));
  if (matchMedia("(pointer: coarse)").matches) {
    for (const each of all) {
      each.frameHeight = Math.max(each.frameHeight, LEAST_TOUCH_FRAME_HEIGHT);
      each.fontSize = Math.max(each.fontSize, LEAST_TOUCH_FONT_SIZE);
    }
  }
  return all;
}
