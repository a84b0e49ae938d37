// All that the page has of one metric, and the graphs of the current selection.

class Metric {
  /** @type {Graph | undefined} */
  #chart;
  #chartColumns;
  /** @type {{key: string, selection: StackSelection, graphs: Map<string, Graph>} | undefined} */
  #current;

  /**
   * @param {number} number
   * @returns {Promise<Cursor[][]>} for the constructor
   */
  static unpack(number) {
    return Promise.all(["stacks", "chart", "activity"].map((name) => unpack(`${name}-${number}`)));
  }

  /**
   * Needs this metric's settings to be the current ones.
   * @param {Cursor[][]} tables
   * @param {(changes: Record<string, string>) => void} filter called by the timeline
   */
  constructor([stacks, chart, activity], filter) {
    this.stacks = new Stacks(stacks);
    this.timeline = settings.activity && new Timeline(settings.activity, activity, filter);
    this.hasChart = chart.length > 0;
    this.#chartColumns = chart;
    /** Those that some frame has. */
    this.traits = this.stacks.styles.reduce((all, { traits }) => all | traits, 0);
    this.everything = new StackSelection(this.stacks);
  }

  /**
   * @param {string} view
   * @param {Record<string, string>} changes to the state, which have yet to be made
   * @returns {{selection: StackSelection, graph: Graph}}
   */
  select(view, changes = {}) {
    if (view === "chart")
      return { selection: this.everything, graph: (this.#chart ??= readChart(this.#chartColumns)) };
    const choices = ["time", "threads", "hide"].map((name) => changes[name] ?? state.get(name));
    const key = choices.join(" ");
    if (this.#current?.key !== key) {
      const [time, threads, hide] = choices;
      const [weights, traits] = [
        this.timeline?.filter(time, threads),
        hiddenTraits(hide) & this.traits,
      ];
      const selection =
        weights || traits ? new StackSelection(this.stacks, weights, traits) : this.everything;
      this.#current = { key, selection, graphs: new Map() };
    }
    const { selection, graphs } = this.#current;
    const make = view === "bottom-up" ? bottomUp : topDown;
    const graph = graphs.get(make.name) ?? make(selection);
    graphs.set(make.name, graph);
    return { selection, graph };
  }
}
