// The HTML page's entry point: several views of one profile, under one filter.

/**
 * The zoom that shows the same stack in another graph, or as much of it as is left there.
 * @param {GraphView} view
 * @param {Graph} graph
 */
function carryZoom({ graph: { root }, interval: [from, to] }, graph) {
  if (!state.get("zoom")) return "";
  let counterpart = graph.root;
  for (let frame = root; frame.width > to - from;) {
    const child = frame.children.find(({ start, end }) => start <= from && end >= to);
    const next = counterpart.children.find(({ style }) => style.name === child?.style.name);
    if (!child) break;
    // A frame that is now hidden has no counterpart, but its callees may.
    [frame, counterpart] = [child, next ?? counterpart];
  }
  return counterpart.width === graph.root.width ? "" : `${counterpart.start}-${counterpart.end}`;
}

const VIEWS = [
  ["graph", "Flame graph"],
  ["bottom-up", "Bottom-up"],
  ["sandwich", "Sandwich"],
  ["chart", "Flame chart"],
  ["table", "Table"],
];

class Page {
  #allSettings;
  #tables;
  #source;
  /** @type {Metric[]} Each is read when it is first shown. */
  #metrics = [];
  #shell = new Shell((frame) => this.#chooseFrame(frame));
  #table = new TableView((style) =>
    state.go({ view: "graph", search: searchFor(style), function: style.name }),
  );
  #sandwich = new Sandwich();
  #switches = new Switches((changes) => this.#filter(changes));
  #nothing = html("p", { class: "nothing" });
  #metricMenu = html("select", { "aria-label": "Metric" });
  #tabs = VIEWS.map(([view, name]) => {
    const choose = () => view === this.#view || state.go({ view, zoom: "", callers: "" });
    return { view, tab: withAttributes(button(name, "", choose), { role: "tab" }) };
  });

  /**
   * @param {Settings[]} allSettings by metric
   * @param {Cursor[][][]} tables by metric
   * @param {Cursor[]} source
   */
  constructor(allSettings, tables, source) {
    this.#allSettings = allSettings;
    this.#tables = tables;
    this.#source = new SourceView(source);
    const menu = this.#metricMenu;
    menu.append(...allSettings.map(({ metric }) => html("option", { value: metric }, metric)));
    menu.hidden = allSettings.length < 2;
    // Each metric has its own slices of time, and its own order of threads.
    menu.addEventListener("change", () =>
      state.go({ metric: menu.value, zoom: "", callers: "", time: "", threads: "" }),
    );
    const tabs = html("nav", { role: "tablist" }, ...this.#tabs.map(({ tab }) => tab));
    this.#shell.toolbar.prepend(tabs, menu, this.#switches.element);
    this.#shell.element.append(this.#source.element, this.#sandwich.controls.tooltip);
    document.body.prepend(this.#shell.element);
    state.watch(() => this.#update());
  }

  /** Makes its settings the current ones. */
  get #metric() {
    const chosen = this.#allSettings.findIndex(({ metric }) => metric === state.get("metric"));
    const number = Math.max(chosen, 0);
    settings = this.#allSettings[number];
    return (this.#metrics[number] ??= new Metric(this.#tables[number], (changes) =>
      this.#filter(changes),
    ));
  }

  /** @param {string | undefined} view */
  #offers(view) {
    if (view === "chart") return this.#metric.hasChart;
    if (view === "bottom-up" || view === "sandwich") return !settings.differential;
    return view === "graph" || view === "table";
  }

  get #view() {
    return [state.get("view"), settings.firstView].find((view) => this.#offers(view)) ?? "graph";
  }

  /**
   * What else a click on a frame changes.
   * @param {Frame} frame
   * @returns {Record<string, string>}
   */
  #chooseFrame({ style }) {
    return this.#view === "sandwich" ? {} : { function: style.isFunction ? style.name : "" };
  }

  /** @param {Record<string, string>} changes */
  #filter(changes) {
    const { graph } = this.#metric.select(this.#view, changes);
    const zoom = this.#view === "sandwich" ? "" : carryZoom(this.#shell.view, graph);
    state.go({ ...changes, zoom, callers: "" });
  }

  /**
   * @param {Metric} metric
   * @param {string} view
   * @param {StackSelection} selection
   */
  #updateTools(metric, view, selection) {
    for (const { view: name, tab } of this.#tabs) {
      tab.hidden = !this.#offers(name);
      tab.setAttribute("aria-selected", String(name === view));
    }
    this.#metricMenu.value = settings.metric;
    // The chart shows threads and time itself, and always has every frame.
    this.#switches.update(view === "chart" ? 0 : metric.traits);
    const timeline = view === "chart" ? undefined : metric.timeline;
    if (this.#shell.panel.firstChild !== timeline?.element)
      this.#shell.panel.replaceChildren(...(timeline ? [timeline.element] : []));
    timeline?.update(selection.total.under(0));
    const [first] = this.#allSettings;
    this.#source.show(
      view === "table" ? "" : state.get("function"),
      settings === first ? "" : first.metric,
      selection !== metric.everything,
    );
  }

  #update() {
    const metric = this.#metric;
    const view = this.#view;
    const shell = this.#shell;
    const { selection, graph } = metric.select(view);
    this.#updateTools(metric, view, selection);
    if (!graph.root.width) {
      const cause = selection.hasAllSamples
        ? "the profile has no samples"
        : "no samples are selected";
      this.#nothing.textContent = `There is nothing to draw: ${cause}.`;
      shell.update({ selection, content: this.#nothing });
    } else if (view === "table") {
      const isExact = selection.listedFunctions.length > 0;
      this.#table.show(
        selection,
        shell.update({ selection, content: this.#table.element, isExact }),
      );
    } else if (view === "sandwich") {
      const { callees } = this.#sandwich.choose(selection);
      const content = this.#sandwich.arrange(shell.view.element);
      this.#sandwich.show(shell.update({ selection, graph: callees, content, inverted: true }));
    } else {
      shell.update({ selection, graph });
    }
  }
}

addEventListener("DOMContentLoaded", async () => {
  const allSettings = readSettings();
  const tables = await Promise.all(allSettings.map((_, number) => Metric.unpack(number)));
  [settings] = allSettings;
  new Page(allSettings, tables, await unpack("source-0"));
});
