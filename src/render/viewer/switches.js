// Switches that hide kinds of frames, whose weight then counts as their callers'.

const HIDEABLE = /** @type {const} */ ([
  ["kernel", "Kernel"],
  ["library", "Libraries"],
  ["inlined", "Inlined"],
]);
const NOT_MY_CODE = ["kernel", "library"];

/** @param {string} choice such as "kernel.inlined" */
function hiddenTraits(choice) {
  const chosen = choice.split(".");
  return HIDEABLE.reduce((all, [kind]) => all | (chosen.includes(kind) ? TRAIT[kind] : 0), 0);
}

class Switches {
  #choose;
  #mine = button("Only my code", "Hide the kernel and libraries", () =>
    this.#hide(NOT_MY_CODE, this.#mine.getAttribute("aria-pressed") !== "true"),
  );
  #switches = HIDEABLE.map(([kind, name]) => {
    const checkbox = html("input", { type: "checkbox" });
    checkbox.addEventListener("change", () => this.#hide([kind], !checkbox.checked));
    const title = "A hidden frame's weight counts as its caller's";
    return { kind, checkbox, label: html("label", { title }, checkbox, name) };
  });
  element = html(
    "div",
    { class: "switches" },
    this.#mine,
    ...this.#switches.map(({ label }) => label),
  );

  /** @param {(changes: Record<string, string>) => void} choose */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {string[]} kinds
   * @param {boolean} isHidden
   */
  #hide(kinds, isHidden) {
    const others = state
      .get("hide")
      .split(".")
      .filter((kind) => kind && !kinds.includes(kind));
    this.#choose({ hide: [...others, ...(isHidden ? kinds : [])].sort().join(".") });
  }

  /** @param {number} traits that some frame has; 0 where there is nothing to hide */
  update(traits) {
    const hidden = hiddenTraits(state.get("hide"));
    for (const { kind, checkbox, label } of this.#switches) {
      checkbox.checked = !(hidden & TRAIT[kind]);
      label.hidden = !(traits & TRAIT[kind]);
    }
    const foreign = traits & hiddenTraits(NOT_MY_CODE.join("."));
    this.#mine.hidden = !foreign;
    this.#mine.setAttribute("aria-pressed", String((hidden & foreign) === foreign));
    this.element.hidden = this.#switches.every(({ label }) => label.hidden);
  }
}
