// Everything around a graph: heading, legend, search, theme, keys and help.

const HELP = [
  ["Click, Enter", "Zoom to a frame"],
  ["← ↑ → ↓", "Move between frames"],
  ["Ctrl + wheel, + −", "Zoom in and out"],
  ["Drag, A D", "Move sideways"],
  ["/, Ctrl + F", "Search by regular expression"],
  ["N, Shift + N", "Go to the next or previous match"],
  ["F", "Find every call of this function"],
  ["C", "Copy its name"],
  ["Esc", "Clear the search, then the zoom"],
  ["0", "Reset the zoom"],
  ["I", "Turn the graph upside down"],
  ["T", "Switch between light and dark"],
];

function createLegend() {
  const entries = settings.legend.map(({ colour, meaning }) =>
    html("span", { class: "entry" }, html("i", { style: `background:${rgb(colour)}` }), meaning),
  );
  const bar = html("i", { class: "bar", style: `background:${OMITTED.fill}` });
  return html(
    "div",
    { class: "legend" },
    ...entries,
    html("span", { class: "entry omitted" }, bar, "too small to draw"),
  );
}

function createHelp() {
  const rows = HELP.map(([keys, action]) =>
    html("tr", {}, html("th", {}, keys), html("td", {}, action)),
  );
  return html("table", { class: "help", hidden: "" }, ...rows);
}

class Shell {
  search = new Search("");
  #input = html("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search by regular expression",
    spellcheck: "false",
  });
  #matched = html("output", { class: "matched" });
  #reset = button("Reset zoom", "Show everything (0)", () => state.go({ zoom: "" }));
  #help = createHelp();
  /** @type {Record<string, () => void>} */
  #keys = {
    "/": () => this.#focusSearch(),
    "?": () => this.#help.toggleAttribute("hidden"),
    i: () => state.adjust({ flip: state.get("flip") ? "" : "1" }),
    t: () => state.adjust({ theme: this.#isDark() ? "light" : "dark" }),
    Escape: () => this.#escape(),
  };

  /**
   * @param {Graph} graph
   * @param {Element[]} panels what goes between the heading and the graph
   * @param {Element[]} tabs
   */
  constructor(graph, panels = [], tabs = []) {
    this.view = new GraphView(graph);
    this.controls = new GraphControls(this.view);
    this.main = html("main", {}, this.view.element);
    const bar = html("div", { class: "toolbar" }, ...tabs, createLegend(), this.#reset);
    this.element = html(
      "div",
      { class: "viewer" },
      this.#createHeader(),
      ...panels,
      bar,
      this.main,
    );
    this.element.append(this.controls.tooltip, this.#help);
    this.#input.addEventListener("input", () => state.adjust({ search: this.#input.value }));
    addEventListener("keydown", (event) => this.#press(event));
    document.title = settings.title;
  }

  #createHeader() {
    const tools = html(
      "div",
      { class: "tools" },
      this.#matched,
      this.#input,
      button("⇅", "Turn upside down (I)", this.#keys.i),
      button("◐", "Light or dark (T)", this.#keys.t),
      button("?", "Keys (?)", this.#keys["?"]),
    );
    return html(
      "header",
      {},
      html("div", { class: "top" }, html("h1", {}, settings.title), tools),
      html("p", { class: "subtitle" }, settings.subtitle),
      html("p", { class: "summary" }, settings.summary),
      ...settings.warnings.map((warning) => html("p", { class: "warning" }, warning)),
    );
  }

  /**
   * Brings everything up to date with the state.
   * @param {Graph} graph
   * @param {Element} content what to show, if not the graph itself
   */
  update(graph, content = this.view.element) {
    const text = state.get("search");
    if (text !== this.search.text || graph !== this.view.graph) {
      this.search = new Search(text);
      this.#input.value = text;
      this.#matched.value = this.search.summarise(graph);
    }
    this.#reset.style.visibility = state.get("zoom") ? "" : "hidden";
    this.#applyTheme();
    if (this.main.firstChild !== content) this.main.replaceChildren(content);
    const isFlipped = state.get("flip") !== "";
    this.view.show(graph, this.search, (settings.inverted || "upright" in graph) !== isFlipped);
    this.controls.refresh();
    const hasBars = content === this.view.element && this.view.boxes.some((box) => box.isBar);
    this.element.classList.toggle("complete", !hasBars);
  }

  #isDark() {
    const theme = state.get("theme") || settings.theme;
    return theme === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  }

  #applyTheme() {
    const theme = state.get("theme") || settings.theme;
    const colours = theme === settings.theme ? settings.background : null;
    this.element.dataset.theme = theme;
    this.element.style.backgroundImage = colours ? `linear-gradient(${colours.map(rgb)})` : "";
  }

  #focusSearch() {
    this.#input.focus();
    this.#input.select();
  }

  #escape() {
    const key = ["search", "zoom", "time", "threads"].find((candidate) => state.get(candidate));
    if (!this.#help.hidden) this.#help.hidden = true;
    else if (key) state.go({ [key]: "" });
    this.controls.point(undefined);
    this.#input.blur();
  }

  /** @param {KeyboardEvent} event */
  #actionFor({ key, target, ctrlKey, metaKey, altKey }) {
    if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? this.#keys["/"] : undefined;
    if (target === this.#input && key === "Enter") {
      this.#input.blur();
      return undefined;
    }
    if (target === this.#input) return key === "Escape" ? this.#keys.Escape : undefined;
    if (target instanceof HTMLButtonElement && key === "Enter") return undefined;
    return this.#keys[key] ?? (this.view.element.isConnected ? this.controls.keys[key] : undefined);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const action = this.#actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
}
