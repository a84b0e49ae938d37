// The HTML page's entry point: several views of one profile, under one filter.

/**
 * The zoom that shows the same stack in another graph, or as much of it as is left there.
 * @param {GraphView} view
 * @param {Graph} graph
 */
function carryZoom({ graph: { root }, interval: [from, to] }, graph) {
  let counterpart = graph.root;
  for (let frame = root; frame.width > to - from;) {
    const child = frame.children.find(({ start, end }) => start <= from && end >= to);
    const next = counterpart.children.find(({ style }) => style.name === child?.style.name);
    if (!child || !next) break;
    [frame, counterpart] = [child, next];
  }
  return counterpart.width === graph.root.width ? "" : `${counterpart.start}-${counterpart.end}`;
}

class Page {
  #merged = readGraph("graph");
  #table = new TableView();
  #timeline =
    settings.activity && new Timeline(settings.activity, (changes) => this.#filter(changes));
  #nothing = html("p", { class: "nothing" }, "There is nothing to draw: no samples are selected.");
  /** @type {Graph | undefined} */
  #chart;
  /** @type {{key: string, upright: Graph, reversed?: Graph} | undefined} */
  #filtered;
  /** @type {Map<string, HTMLElement>} */
  #tabs = new Map();

  constructor() {
    const views = [
      ["graph", "Flame graph"],
      ["bottom-up", settings.differential ? "" : "Bottom-up"],
      ["chart", readText("chart-boxes") && "Flame chart"],
      ["table", "Table"],
    ];
    for (const [view, name] of views.filter(([, name]) => name)) {
      const tab = button(name, "", () => view === this.#view || state.go({ view, zoom: "" }));
      this.#tabs.set(view, withAttributes(tab, { role: "tab" }));
    }
    const tabs = html("nav", { role: "tablist" }, ...this.#tabs.values());
    this.shell = new Shell(this.#merged, this.#timeline ? [this.#timeline.element] : [], [tabs]);
    if (!this.#merged.root.width)
      this.#nothing.textContent = "There is nothing to draw: the profile has no samples.";
    document.body.prepend(this.shell.element);
    state.watch(() => this.#update());
  }

  get #view() {
    return (
      [state.get("view"), settings.firstView].find((view) => view && this.#tabs.has(view)) ??
      "graph"
    );
  }

  /**
   * @param {string} time
   * @param {string} threads
   */
  #graph(time, threads) {
    if (this.#view === "chart") return (this.#chart ??= readGraph("chart"));
    const key = `${time} ${threads}`;
    if (this.#filtered?.key !== key) {
      const cells = this.#timeline?.filter(time, threads);
      this.#filtered = {
        key,
        upright: cells ? graphOfCells(this.#merged.frames, cells) : this.#merged,
      };
    }
    const filtered = this.#filtered;
    return this.#view === "bottom-up"
      ? (filtered.reversed ??= bottomUp(filtered.upright))
      : filtered.upright;
  }

  /** @param {Record<string, string>} changes */
  #filter(changes) {
    const { time = state.get("time"), threads = state.get("threads") } = changes;
    state.go({ ...changes, zoom: carryZoom(this.shell.view, this.#graph(time, threads)) });
  }

  #update() {
    const view = this.#view;
    const graph = this.#graph(state.get("time"), state.get("threads"));
    for (const [name, tab] of this.#tabs) tab.setAttribute("aria-selected", String(name === view));
    if (this.#timeline) {
      // The chart shows threads and time itself.
      this.#timeline.element.hidden = view === "chart";
      this.#timeline.update(graph);
    }
    const table = view === "table" ? this.#table.element : undefined;
    this.shell.update(graph, graph.root.width ? table : this.#nothing);
    if (table) this.#table.show(graph, this.shell.search);
  }
}

new Page();
