// The sortable table of functions.

const MOST_TABLE_ROWS = 500;
const LEAST_ROW_HEIGHT = 20; // pixels

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} heading
 * @property {(sums: FunctionSums) => number | string} value what it is sorted by
 * @property {(sums: FunctionSums, whole: number) => HTMLElement} cell
 */

/**
 * The first rows in an order, without sorting all of them.
 * @template T
 * @param {T[]} rows
 * @param {number} count
 * @param {(a: T, b: T) => number} compare
 */
function firstRows(rows, count, compare) {
  /** @type {T[]} */
  let first = [];
  /** @type {T | undefined} */
  let last;
  for (const row of rows) {
    if (last && compare(row, last) >= 0) continue;
    if (first.push(row) < 2 * count) continue;
    first = first.sort(compare).slice(0, count);
    last = first.at(-1);
  }
  return first.sort(compare).slice(0, count);
}

/**
 * @param {number} weight
 * @param {number} whole
 * @param {number} fullBar
 */
function weightCell(weight, whole, fullBar = whole) {
  const parts = [html("span", {}, formatAmount(weight)), html("b", {}, formatShare(weight, whole))];
  return html(
    "td",
    { class: "weight", style: `--share:${formatShare(weight, fullBar)}` },
    ...parts,
  );
}

/**
 * @param {"self" | "total"} key
 * @param {string} heading
 * @returns {Column[]}
 */
function weightColumns(key, heading) {
  const value = (/** @type {FunctionSums} */ sums) => sums[key];
  if (!settings.differential)
    return [{ key, heading, value, cell: (sums, whole) => weightCell(sums[key], whole) }];
  const before = /** @type {const} */ (`${key}Before`);
  /** @type {Column} */
  const sides = {
    key,
    heading,
    value,
    cell: (sums) =>
      html(
        "td",
        { class: "weight sides" },
        html("span", {}, formatSides(sums[before], sums[key], formatAmount)),
      ),
  };
  /** @type {Column} */
  const change = {
    key: `${key}-change`,
    heading: `${heading} change`,
    value: (sums) => changeOf(sums[before], sums[key]),
    cell(sums) {
      const difference = formatSigned(Math.round(changeOf(sums[before], sums[key])), formatAmount);
      const relative = formatRelativeChange(sums[before], sums[key]);
      return html("td", { class: "weight" }, html("span", {}, difference), html("b", {}, relative));
    },
  };
  return [sides, change];
}

const FINDINGS = ["within noise", "changed", "cause"];

/** @param {FunctionSums} sums */
function findingOf({ style: { traits } }) {
  return traits & TRAIT.blamed ? 2 : traits & TRAIT.changed ? 1 : 0;
}

/** @type {Column} */
const FINDING_COLUMN = {
  key: "finding",
  heading: "Finding",
  value: findingOf,
  cell: (sums) => html("td", { class: `finding-${findingOf(sums)}` }, FINDINGS[findingOf(sums)]),
};

/**
 * @param {string} key
 * @param {string} heading
 * @param {(style: Style) => string} textOf
 * @returns {Column}
 */
function originColumn(key, heading, textOf) {
  return {
    key,
    heading,
    value: ({ style }) => textOf(style),
    cell: ({ style }) =>
      html("td", { class: key, title: textOf(style) }, textOf(style).replace(/.*\//, "")),
  };
}

const ORIGIN_COLUMNS = [
  originColumn("module", "Module", ({ module }) => module),
  originColumn("place", "File", placeOf),
];

/**
 * @param {(style: Style) => void} choose
 * @returns {Column}
 */
function nameColumn(choose) {
  return {
    key: "name",
    heading: "Function",
    value: ({ style }) => style.name,
    cell({ style }) {
      const swatch = settings.differential
        ? ""
        : html("i", { style: `background:${rgb(style.colour)}` });
      const name = button(style.name, style.name, () => choose(style));
      return html("td", {}, html("div", { class: "entry" }, swatch, name));
    },
  };
}

class TableView {
  element = html("div", { class: "functions" });
  #names;
  #isNarrow;

  /**
   * @param {(style: Style) => void} choose called with a click on a name
   * @param {boolean} isNarrow leaves out the module and the file
   */
  constructor(choose, isNarrow = false) {
    this.#names = nameColumn(choose);
    this.#isNarrow = isNarrow;
    this.element.classList.toggle("differential", settings.differential);
  }

  /**
   * @param {StackSelection} selection
   * @param {Search} search
   * @param {Style} [chosen]
   */
  show(selection, search, chosen) {
    const all = functionsOf(selection);
    const columns = [
      ...(settings.tested ? [FINDING_COLUMN] : []),
      ...weightColumns("self", "Self"),
      ...weightColumns("total", "Total"),
      this.#names,
      ...ORIGIN_COLUMNS.filter((column) => !this.#isNarrow && all.some(column.value)),
    ];
    const sorted =
      columns.find(({ key }) => key === state.get("sort")) ??
      columns[Number(settings.differential && !settings.tested)];
    const isText = sorted === this.#names || ORIGIN_COLUMNS.includes(sorted);
    const ascending = isText !== (state.get("order") === "reversed");
    const size = (/** @type {FunctionSums} */ sums) =>
      sorted === FINDING_COLUMN ? Math.abs(changeOf(sums.totalBefore, sums.total)) : sums.total;
    const rows = search.text ? all.filter(({ style }) => search.matches(style)) : all;
    const first = firstRows(rows, MOST_TABLE_ROWS, (a, b) => {
      const left = sorted.value(a);
      const right = sorted.value(b);
      return left === right ? size(b) - size(a) : left < right === ascending ? -1 : 1;
    });
    const createRow = (/** @type {FunctionSums} */ sums) =>
      html(
        "tr",
        { class: sums.style === chosen ? "chosen" : "" },
        ...columns.map((column) => column.cell(sums, selection.whole)),
      );
    // Rows are slow to lay out, so those below the screen wait until the reader scrolls.
    const isAtTop = !this.element.scrollTop;
    const atOnce = isAtTop
      ? Math.ceil(Math.max(screen.height, innerHeight) / LEAST_ROW_HEIGHT)
      : first.length;
    const body = html("tbody", {}, ...first.slice(0, atOnce).map(createRow));
    this.element.onscroll = () => body.append(...first.slice(body.rows.length).map(createRow));

    const headings = columns.map((column) => this.#heading(column, column === sorted, ascending));
    const [more, unlisted] = [
      rows.length - first.length,
      all === selection.listedFunctions && selection.stacks.unlistedFunctions,
    ];
    const lightest = unlisted && formatShare(all[all.length - 1].total, selection.whole);
    this.element.replaceChildren(
      html("table", {}, html("thead", {}, html("tr", {}, ...headings)), body),
      html(
        "p",
        {},
        more ? `${more.toLocaleString("en-US")} more: search to find them. ` : "",
        unlisted
          ? `The file had no room for ${unlisted.toLocaleString("en-US")} functions of at most ${lightest} each.`
          : "",
      ),
    );
  }

  /**
   * @param {Column} column
   * @param {boolean} isSorted
   * @param {boolean} ascending
   */
  #heading({ key, heading }, isSorted, ascending) {
    const order = isSorted && !state.get("order") ? "reversed" : "";
    const sort = button(heading, "Sort by this column", () => {
      state.adjust({ sort: key, order });
      this.element.querySelector(`[class="by-${key}"]`)?.querySelector("button")?.focus();
    });
    const direction = !isSorted ? "none" : ascending ? "ascending" : "descending";
    return html("th", { class: `by-${key}`, "aria-sort": direction }, sort);
  }
}
