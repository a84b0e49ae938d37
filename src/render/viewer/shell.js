// Everything around a graph: heading, legend, search, theme, keys and help.

const HELP = [
  ["Click, Enter", "Zoom to a frame"],
  ["Tap, tap again", "Show a frame's figures, zoom to it"],
  ["← ↑ → ↓", "Move between frames"],
  ["Ctrl + wheel, + −", "Zoom in and out"],
  ["Drag, A D", "Move sideways"],
  ["/, Ctrl + F", "Search for a name or a regular expression"],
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
  const bar = html("i", { class: "bar", style: `background:${rgb(OMITTED.colour)}` });
  return [...entries, html("span", { class: "entry omitted" }, bar, "too small to draw")];
}

function createHeading() {
  const links = settings.links.map(({ name, file }) =>
    html("a", { href: `./${encodeURIComponent(file)}`, title: name }, name),
  );
  return [
    html("p", { class: "subtitle" }, settings.subtitle),
    html("p", { class: "summary" }, settings.summary),
    // On a phone a warning is one line, until it gets the focus.
    ...settings.warnings.map((warning) => html("p", { class: "warning", tabindex: -1 }, warning)),
    html("p", { class: "links" }, ...links),
  ];
}

/** @param {StackSelection} selection */
function describeOmitted({ omitted, omittedBefore, before, whole }) {
  const share = Math.max(
    omitted.under(0) / whole || 0,
    omittedBefore.under(0) / before.under(0) || 0,
  );
  if (!share) return "";
  return (
    `${share < 1e-4 ? "Under 0.01%" : formatShare(share, 1)} of this is in frames too small for ` +
    "the file, so a function's figures here may be too low by up to that much."
  );
}

function createHelp() {
  const rows = HELP.map(([keys, action]) =>
    html("tr", {}, html("th", {}, keys), html("td", {}, action)),
  );
  return html("table", { class: "help", hidden: "" }, ...rows);
}

/**
 * @typedef {object} Scene
 * @property {StackSelection} selection
 * @property {Graph} [graph]
 * @property {Element} [content] what to show, if not the graph alone
 * @property {boolean} [inverted] whatever the reader chose
 * @property {boolean} [isExact] even where the selection lacks frames
 */

class Shell {
  /** @type {Search | undefined} */
  #search;
  /** @type {Settings | undefined} */
  #described;
  #title = html("h1");
  #heading = html("div");
  #legend = html("div", { class: "legend" });
  #notice = html("p", { class: "notice" });
  #input = html("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search by regular expression",
    spellcheck: "false",
  });
  #matched = html("output", { class: "matched" });
  #reset = button("Reset zoom", "Show everything (0)", () => state.go({ zoom: "", callers: "" }));
  #help = createHelp();
  /** @type {Record<string, () => void>} */
  #keys = {
    "/": () => this.#focusSearch(),
    "?": () => this.#help.toggleAttribute("hidden"),
    i: () => state.adjust({ flip: state.get("flip") ? "" : "1" }),
    t: () => state.adjust({ theme: this.#isDark() ? "light" : "dark" }),
    Escape: () => this.#escape(),
  };

  view = new GraphView("zoom");
  /** Between the heading and the toolbar. */
  panel = html("div");
  toolbar = html(
    "div",
    { class: "toolbar" },
    html("div", { class: "rest" }, this.#legend, this.#reset),
  );
  #main = html("main");

  /** @param {GraphControls["choose"]} [choose] */
  constructor(choose) {
    this.controls = new GraphControls(this.view, choose);
    this.element = html("div", { class: "viewer" }, this.#createHeader(), this.panel, this.toolbar);
    this.element.append(this.#notice, this.#main, this.controls.tooltip, this.#help);
    this.#input.addEventListener("input", () => state.adjust({ search: this.#input.value }));
    addEventListener("keydown", (event) => this.#press(event));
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
    return html("header", {}, html("div", { class: "top" }, this.#title, tools), this.#heading);
  }

  #describe() {
    this.#described = settings;
    document.title = this.#title.textContent = settings.title;
    this.#heading.replaceChildren(...createHeading());
    this.#legend.replaceChildren(...createLegend());
  }

  /**
   * Brings everything up to date with the state, and returns the search.
   * @param {Scene} scene
   */
  update({ selection, graph, content = this.view.element, inverted, isExact }) {
    if (this.#described !== settings) this.#describe();
    const text = state.get("search");
    if (text !== this.#search?.text || selection !== this.#search.selection) {
      this.#search = new Search(text, selection);
      this.#input.value = text;
      this.#matched.value = this.#search.summary;
    }
    this.#notice.textContent = isExact ? "" : describeOmitted(selection);
    this.#reset.classList.toggle("idle", !state.get("zoom") && !state.get("callers"));
    this.#applyTheme();
    if (this.#main.firstChild !== content) this.#main.replaceChildren(content);
    if (graph) {
      const hangs = settings.inverted || graph.reversed === true;
      this.view.show(graph, this.#search, inverted ?? hangs !== (state.get("flip") !== ""));
      this.controls.refresh();
    } else {
      this.controls.point(undefined);
    }
    this.element.classList.toggle("complete", !graph || !this.view.boxes.some((box) => box.isBar));
    return this.#search;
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
    const layers = [["search"], ["zoom", "callers", "function"], ["time"], ["threads"], ["hide"]];
    const keys = layers.find((layer) => layer.some((key) => state.get(key))) ?? [];
    if (!this.#help.hidden) this.#help.hidden = true;
    else state.go(Object.fromEntries(keys.map((key) => [key, ""])));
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
    const isControl = target instanceof Element && target.matches("button, a");
    if (target instanceof HTMLSelectElement || (isControl && key === "Enter")) return undefined;
    const keys = { ...(this.view.element.isConnected ? this.controls.keys : {}), ...this.#keys };
    return keys[key] ?? keys[key.toLowerCase()];
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const action = this.#actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
}
