// Each thread's activity over time. The threads and the interval chosen here filter the views.

class Timeline {
  #selection = html("div", { class: "selection" });
  #axis = html("div", { class: "axis" });
  #status = html("span", { class: "status" });
  #clear = button("Clear", "Show all threads and all of the time", () =>
    this.choose({ time: "", threads: "" }),
  );
  /** @type {HTMLInputElement[]} */
  #checkboxes = [];
  /** @type {number | undefined} The slice where a drag began. */
  #anchor;

  /**
   * @param {NonNullable<Settings["activity"]>} activity
   * @param {Cursor[]} columns as activity.c writes them
   * @param {(changes: Record<string, string>) => void} choose
   */
  constructor({ threads, slices, duration }, columns, choose) {
    this.threads = threads;
    this.slices = slices;
    this.duration = duration;
    this.choose = choose;
    const [calls, weights, slicesOf, threadsOf, inCallees, areWaiting] = columns.map((column) =>
      column.numbers(),
    );
    for (let i = 1; i < calls.length; i++) calls[i] += calls[i - 1];
    /** What each thread spent in each call, in each slice of time. */
    this.cells = { calls, weights, slices: slicesOf, threads: threadsOf, inCallees, areWaiting };
    this.total = weights.reduce((sum, weight) => sum + weight, 0);

    const levels = this.#levels();
    const highest = Math.max(...levels.map(({ all }) => Math.max(...all)));
    const names = levels.map(({ all }, thread) =>
      this.#createName(
        thread,
        all.reduce((a, b) => a + b),
      ),
    );
    this.strips = html(
      "div",
      { class: "strips" },
      ...levels.map((level) => this.#createStrip(level, highest)),
    );
    this.strips.append(this.#selection);
    const lanes = html(
      "div",
      { class: "lanes" },
      html("div", { class: "names" }, ...names),
      this.strips,
    );
    const scale = html(
      "div",
      { class: "scale" },
      html("div", { class: "names" }, this.#status, this.#clear),
      this.#axis,
    );
    const kinds = `timeline ${slices > 1 ? "" : "untimed"} ${threads.length > 2 ? "" : "roomy"}`;
    this.element = html("section", { class: kinds }, scale, lanes);

    this.strips.addEventListener("pointerdown", (event) => {
      this.strips.setPointerCapture(event.pointerId);
      this.#anchor = this.#sliceAt(event);
    });
    this.strips.addEventListener("pointermove", (event) => this.#drag(event));
    this.strips.addEventListener("pointerup", (event) => this.#drag(event));
    // A swipe that turns into scrolling ends without a pointerup.
    this.strips.addEventListener("lostpointercapture", () => {
      this.#anchor = undefined;
      this.#select(parseInterval(state.get("time"), slices));
    });
    new ResizeObserver(() => {
      if (slices > 1)
        this.#axis.replaceChildren(...timeTicks([0, duration], this.strips.clientWidth));
    }).observe(this.strips);
  }

  /**
   * The weights that these choices leave, unless they leave all.
   * @param {string} time
   * @param {string} threads
   * @returns {Weights | undefined}
   */
  filter(time, threads) {
    if (!time && !threads) return undefined;
    const [from, to] = parseInterval(time, this.slices);
    const shown = this.#shownThreads(threads);
    const { cells } = this;
    const [self, omitted, waiting] = [0, 0, 0].map(() => new Float64Array(cells.calls.length));
    cells.weights.forEach((weight, i) => {
      if (cells.slices[i] < from || cells.slices[i] >= to || !shown[cells.threads[i]]) return;
      (cells.inCallees[i] ? omitted : self)[i] = weight;
      waiting[i] = cells.areWaiting[i] * weight;
    });
    return { calls: cells.calls, self, omitted, waiting, selfBefore: [], omittedBefore: [] };
  }

  /** @param {number} selected the weight that the current choices leave */
  update(selected) {
    const shown = this.#shownThreads(state.get("threads"));
    this.#checkboxes.forEach((checkbox, thread) => {
      checkbox.checked = shown[thread];
      this.strips.children[thread].classList.toggle("off", !shown[thread]);
    });
    this.#select(parseInterval(state.get("time"), this.slices));
    const isFiltered = Boolean(state.get("time") || state.get("threads"));
    const invitation = this.slices > 1 ? "Drag to select a time" : "Threads";
    this.#status.textContent = isFiltered
      ? `${formatShare(selected, this.total)} selected`
      : invitation;
    this.#clear.hidden = !isFiltered;
  }

  /** @param {string} choice "0.2" for the first and third; empty for all */
  #shownThreads(choice) {
    const chosen = choice.split(".");
    return this.threads.map((_, thread) => !choice || chosen.includes(String(thread)));
  }

  #levels() {
    const zeros = () => new Array(this.slices).fill(0);
    const levels = this.threads.map(() => ({ all: zeros(), running: zeros() }));
    const { weights, threads, slices, areWaiting } = this.cells;
    weights.forEach((weight, i) => {
      levels[threads[i]].all[slices[i]] += weight;
      if (!areWaiting[i]) levels[threads[i]].running[slices[i]] += weight;
    });
    return levels;
  }

  /**
   * @param {number} thread
   * @param {number} weight
   */
  #createName(thread, weight) {
    const name = this.threads[thread];
    const checkbox = html("input", { type: "checkbox", "aria-label": name });
    this.#checkboxes.push(checkbox);
    checkbox.addEventListener("change", () => {
      const chosen = this.#checkboxes.flatMap(({ checked }, index) => (checked ? [index] : []));
      this.choose({
        threads: chosen.length === this.threads.length ? "" : chosen.join(".") || "none",
      });
    });
    const isolate = () =>
      this.choose({ threads: state.get("threads") === String(thread) ? "" : String(thread) });
    const share = html("span", {}, formatShare(weight, this.total));
    return html("div", {}, checkbox, button(name, `Show only ${name}`, isolate), share);
  }

  /**
   * @param {{all: number[], running: number[]}} levels
   * @param {number} highest
   */
  #createStrip({ all, running }, highest) {
    const area = (/** @type {number[]} */ values) =>
      `M0 1${values.map((value) => `V${(1 - value / highest).toFixed(3)}h1`).join("")}V1z`;
    return svg(
      "svg",
      { viewBox: `0 0 ${this.slices} 1`, preserveAspectRatio: "none" },
      svg("path", { class: "waiting", d: area(all) }),
      svg("path", { class: "running", d: area(running) }),
    );
  }

  /** @param {PointerEvent} event */
  #sliceAt(event) {
    const { left, width } = this.strips.getBoundingClientRect();
    return Math.round(clamp((event.clientX - left) / width, 0, 1) * this.slices);
  }

  /** @param {Interval} interval of slices */
  #select([from, to]) {
    const { slices, duration } = this;
    const times = [from, to].map((slice) =>
      formatDuration((slice * duration) / slices, duration / slices),
    );
    this.#selection.hidden = to - from === slices || to === from;
    this.#selection.style.left = `${(100 * from) / slices}%`;
    this.#selection.style.width = `${(100 * (to - from)) / slices}%`;
    this.#selection.replaceChildren(html("span", {}, times.join(" – ")));
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    if (this.#anchor === undefined) return;
    const slice = this.#sliceAt(event);
    const [from, to] = [Math.min(slice, this.#anchor), Math.max(slice, this.#anchor)];
    this.#select([from, to]);
    if (event.type === "pointerup") this.choose({ time: from < to ? `${from}-${to}` : "" });
  }
}
