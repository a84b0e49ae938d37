// One function, with its callers above it and its callees below, beside the table to choose it from.

class Sandwich {
  #callers = new GraphView("callers");
  #callersHeading = html("h2");
  #calleesHeading = html("h2");
  #halves = html("div", { class: "halves" });
  #table = new TableView(
    (style) => state.go({ function: style.name, zoom: "", callers: "" }),
    true,
  );
  element = html("div", { class: "sandwich" }, this.#table.element, this.#halves);
  controls = new GraphControls(this.#callers);
  /** @type {{selection: StackSelection, style: Style, callers: Graph, callees: Graph} | undefined} */
  #current;

  /**
   * The graphs of the chosen function, or else of the one with the most self weight.
   * @param {StackSelection} selection
   */
  choose(selection) {
    const functions = functionsOf(selection);
    const name = state.get("function");
    const chosen = functions.find(({ style }) => style.name === name);
    const [{ style } = { style: OMITTED }] = chosen
      ? [chosen]
      : firstRows(functions, 1, (a, b) => b.self - a.self);
    if (this.#current?.selection === selection && this.#current.style === style)
      return this.#current;
    const calls = selection.outermostCalls(({ key }) => key === style.key);
    const root = calls.length
      ? new TopDownFrame({ selection }, null, calls)
      : new Frame(style, null, 0);
    const callees = { root, whole: selection.whole };
    const callers = calls.length ? callersOf(selection, calls) : callees;
    return (this.#current = { selection, style, callers, callees });
  }

  /**
   * The shell draws the callees, so that the keys work on them.
   * @param {Element} callees
   */
  arrange(callees) {
    if (callees.parentNode !== this.#halves)
      this.#halves.replaceChildren(
        this.#callersHeading,
        this.#callers.element,
        callees,
        this.#calleesHeading,
      );
    return this.element;
  }

  /** @param {Search} search */
  show(search) {
    const { selection, style, callers, callees } = this.choose(search.selection);
    const { root, whole } = callees;
    const figure = (/** @type {number} */ weight) =>
      `${formatWeight(weight)}, ${formatShare(weight, whole)}`;
    this.#callersHeading.textContent = `↑ Callers of ${style.brief}`;
    this.#calleesHeading.textContent = `↓ Callees · total ${figure(root.total)}`;
    this.#table.show(selection, search, style);
    this.#callers.show(callers, search, false);
    this.controls.refresh();
  }
}
