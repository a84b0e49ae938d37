// Numbers and frames, put into words.

const FEWEST_COLUMNS = 3;
const WIDE_CHARACTER = /[\u1100-\u115f\u2e80-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{3ffff}]/u;
/** @type {Intl.NumberFormat[]} By the number of decimals. */
const numberFormats = [];

/** @param {number} weight */
function formatNumber(weight) {
  const { decimals, factor } = settings;
  numberFormats[decimals] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  return numberFormats[decimals].format((weight * factor) / 10 ** decimals);
}

/** Times and sizes read better as "1.86 s" than as a count of microseconds. */
function hasScale() {
  return settings.scale.nanoseconds > 0 || settings.scale.bytes > 0;
}

/**
 * The same text as weight_scale_format() gives, where the scale is known.
 * @param {number} weight
 */
function formatAmount(weight) {
  if (!hasScale() || !weight) return formatNumber(weight);
  const { nanoseconds, bytes } = settings.scale;
  const units = nanoseconds ? ["ns", "µs", "ms", "s"] : ["B", "KiB", "MiB", "GiB"];
  const step = nanoseconds ? 1000 : 1024;
  let amount = weight * (nanoseconds || bytes);
  let unit = 0;
  for (; unit + 1 < units.length && amount >= step; unit++) amount /= step;
  const decimals = !unit || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
  const rounded = Math.round(amount * 10 ** decimals) / 10 ** decimals;
  return `${rounded.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} weight */
function formatWeight(weight) {
  if (hasScale()) return formatAmount(weight);
  const number = formatNumber(weight);
  return `${number} ${number === "1" && settings.countName === "samples" ? "sample" : settings.countName}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * @param {number} nanoseconds
 * @param {number} [step] the least difference that must show; by default, three digits do
 */
function formatDuration(nanoseconds, step = nanoseconds / 100) {
  if (!nanoseconds) return "0";
  const power = clamp(Math.floor(Math.log10(nanoseconds) / 3), 0, 3);
  const decimals = clamp(Math.ceil(3 * power - Math.log10(step) - 1e-9), 0, 9);
  return `${(nanoseconds / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * @param {number} difference
 * @param {(size: number) => string} format
 */
function formatSigned(difference, format) {
  return (difference > 0 ? "+" : difference < 0 ? "-" : "") + format(Math.abs(difference));
}

/**
 * The change from the scaled base, or to it where the sides are swapped.
 * @param {number} before
 * @param {number} after
 */
function changeOf(before, after) {
  return (after - before * settings.baseScale) * (settings.negate ? -1 : 1);
}

/**
 * @param {number} before
 * @param {number} after
 */
function formatRelativeChange(before, after) {
  const [change, from] = [
    changeOf(before, after),
    settings.negate ? after : before * settings.baseScale,
  ];
  return from ? formatSigned(change, (size) => formatShare(size, from)) : change ? "new" : "";
}

/**
 * Both counts, as they were recorded.
 * @param {number} before
 * @param {number} after
 * @param {(weight: number) => string} formatLast
 */
function formatSides(before, after, formatLast) {
  const [from, to] = settings.negate ? [after, before] : [before, after];
  return `${formatAmount(from)} → ${formatLast(to)}`;
}

/**
 * The same words as in the picture without script.
 * @param {Frame} frame
 * @param {number} whole
 */
function frameTitle(frame, whole) {
  if (frame.isWhole) return `all (${formatWeight(frame.total && whole)}, 100%)`;
  const change = settings.differential
    ? `; ${formatSigned(changeOf(frame.totalBefore, frame.total), (size) => formatShare(size, whole))}`
    : "";
  const share = formatShare(frame.total, whole);
  return `${frame.style.name} (${formatWeight(frame.total)}, ${share}${change})`;
}

/**
 * @param {string} text
 * @param {number} columns
 */
function startWithin(text, columns) {
  if (!WIDE_CHARACTER.test(text)) return text.slice(0, columns);
  const fits = (/** @type {string} */ character) =>
    (columns -= WIDE_CHARACTER.test(character) ? 2 : 1) >= 0;
  return [...text].filter(fits).join("");
}

/**
 * @param {Style} style
 * @param {number} pixels
 */
function fitLabel({ name, brief, unqualified }, pixels) {
  const columns = Math.floor(pixels / (settings.fontSize * settings.fontWidth));
  if (columns < FEWEST_COLUMNS) return "";
  const qualified = brief.slice(-columns).replace(/^[^:/]*[:/]*/, "");
  const forms = [
    name,
    brief,
    qualified.length > unqualified.length ? `…${qualified}` : unqualified,
  ];
  const whole = forms.find((form) => startWithin(form, columns) === form);
  return whole ?? `${startWithin(unqualified, columns - 1)}…`;
}

/**
 * @param {Frame} frame
 * @param {Graph} graph
 * @returns {string[][]} rows of a name and its values
 */
function frameFigures(frame, graph) {
  if (settings.differential) {
    const sides = (/** @type {number} */ before, /** @type {number} */ after) => [
      formatSides(before, after, formatWeight),
      formatRelativeChange(before, after),
    ];
    return [
      ["Total", ...sides(frame.totalBefore, frame.total)],
      ["Self", ...sides(frame.selfBefore, frame.self)],
    ];
  }
  const isRunning = graph.reversed && frame.parent?.isWhole;
  /** @type {[string, number][]} */
  const weights = [[isRunning ? "Self" : "Total", frame.total]];
  if (!graph.reversed) weights.push(["Self", frame.self]);
  if (frame.waiting) weights.push(["Waiting", frame.waiting]);
  const rows = weights.map(([name, weight]) => [
    name,
    formatShare(weight, graph.whole),
    settings.scale.nanoseconds ? "" : formatWeight(weight),
    settings.nanosecondsPerUnit ? formatDuration(weight * settings.nanosecondsPerUnit) : "",
  ]);
  if (graph.timed) {
    const start = formatDuration(frame.start, frame.width / 10);
    rows.push(["Lasts", formatDuration(frame.width), `from ${start}`]);
  }
  return rows;
}

/**
 * @param {Frame} frame
 * @param {Graph} graph
 */
function describeFrame(frame, graph) {
  const { name, module, colour } = frame.style;
  const rows = frameFigures(frame, graph).map(([heading, ...values]) =>
    html("tr", {}, html("th", {}, heading), ...values.map((value) => html("td", {}, value))),
  );
  const origin = [meaningOf(frame.style), module].filter(Boolean).join(" · ");
  return [
    html("div", { class: "name" }, `${settings.nameType} ${name}`.trim()),
    html("div", { class: "place" }, placeOf(frame.style)),
    html("table", {}, ...rows),
    origin &&
      html("div", { class: "entry" }, html("i", { style: `background:${rgb(colour)}` }), origin),
  ];
}
