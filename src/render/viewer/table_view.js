// The sortable table of functions.

const MOST_TABLE_ROWS = 500;

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} heading
 * @property {(sums: FunctionSums) => number | string} value what it is sorted by
 * @property {(sums: FunctionSums, whole: number) => HTMLElement} cell
 */

/**
 * @param {"self" | "total"} key
 * @param {string} heading
 * @returns {Column[]}
 */
function weightColumns(key, heading) {
  const before = /** @type {const} */ (`${key}Before`);
  /** @type {Column} */
  const weight = {
    key,
    heading,
    value: (sums) => sums[key],
    cell(sums, whole) {
      const share = formatShare(sums[key], whole);
      const parts = [html("span", {}, formatAmount(sums[key])), html("b", {}, share)];
      return html("td", { class: "weight", style: `--share:${share}` }, ...parts);
    },
  };
  /** @type {Column} */
  const change = {
    key: `${key}-change`,
    heading: `${heading} change`,
    value: (sums) => (sums[key] - sums[before]) * (settings.negate ? -1 : 1),
    cell(sums) {
      const difference = formatSigned(sums[key] - sums[before], formatAmount);
      const relative = formatChange(sums[before], sums[key])[1];
      return html("td", { class: "weight" }, html("span", {}, difference), html("b", {}, relative));
    },
  };
  return settings.differential ? [weight, change] : [weight];
}

/**
 * @param {"module" | "place"} key
 * @param {string} heading
 * @returns {Column}
 */
function originColumn(key, heading) {
  return {
    key,
    heading,
    value: ({ style }) => style[key],
    cell: ({ style }) =>
      html("td", { class: key, title: style[key] }, style[key].replace(/.*\//, "")),
  };
}

/** @type {Column} */
const NAME_COLUMN = {
  key: "name",
  heading: "Function",
  value: ({ style }) => style.name,
  cell({ style }) {
    const find = () => state.go({ view: "graph", search: `^${Search.escape(style.name)}$` });
    const swatch = settings.differential ? "" : html("i", { style: `background:${style.fill}` });
    return html(
      "td",
      {},
      html("div", { class: "entry" }, swatch, button(style.name, style.name, find)),
    );
  },
};

class TableView {
  element = html("div", { class: "functions" });
  /** @type {WeakMap<Graph, FunctionSums[]>} */
  #sums = new WeakMap();

  /**
   * @param {Graph} graph
   * @param {Search} search
   */
  show(graph, search) {
    const all = this.#sums.get(graph) ?? sumByFunction(graph);
    this.#sums.set(graph, all);
    const origins = [originColumn("module", "Module"), originColumn("place", "File")];
    const columns = [
      ...weightColumns("self", "Self"),
      ...weightColumns("total", "Total"),
      NAME_COLUMN,
      ...origins.filter((column) => all.some(column.value)),
    ];
    const sorted =
      columns.find(({ key }) => key === state.get("sort")) ??
      columns[Number(settings.differential)];
    const isText = sorted === NAME_COLUMN || origins.includes(sorted);
    const ascending = isText !== (state.get("order") === "reversed");
    const rows = all.filter(({ style }) => !search.text || search.matches(style));
    rows.sort((a, b) => {
      const [left, right] = [sorted.value(a), sorted.value(b)];
      return left === right ? b.total - a.total : left < right === ascending ? -1 : 1;
    });

    const headings = columns.map((column) => this.#heading(column, column === sorted, ascending));
    const body = rows
      .slice(0, MOST_TABLE_ROWS)
      .map((sums) => html("tr", {}, ...columns.map((column) => column.cell(sums, graph.whole))));
    const more = rows.length - body.length;
    this.element.replaceChildren(
      html("table", {}, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...body)),
      html("p", {}, more ? `${more.toLocaleString("en-US")} more: search to find them.` : ""),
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
