// Draws a graph at the current zoom. Only the widest frames become elements, in the same form as
// without script; the others are gathered into one path for each colour, which keeps it smooth.

const MOST_ELEMENTS = 1500;
const MOST_BOXES = 12000; // with more, the narrowest frames become bars
const MATCH_COLOUR = 0xf06edc;
// In pixels.
const LEAST_FRAME_WIDTH = 0.3;
const LEAST_ELEMENT_WIDTH = 3;
const LEAST_READABLE_WIDTH = 40;
const LEAST_TICK_DISTANCE = 110;
const LABEL_INSET = 3;
const BAR_HEIGHT = 3;
const GAP = 0.75;

/**
 * A frame on the screen; or, if `isBar`, a run of frames too narrow to draw that begins with it.
 * @typedef {{frame: Frame, x: number, width: number, y: number, isBar: boolean}} Box
 */

/**
 * Labels for round times.
 * @param {Interval} interval nanoseconds
 * @param {number} pixels
 */
function timeTicks([from, to], pixels) {
  const least = ((to - from) * LEAST_TICK_DISTANCE) / Math.max(pixels, 1);
  const decade = 10 ** Math.ceil(Math.log10(least));
  const step = [decade / 5, decade / 2].find((candidate) => candidate >= least) ?? decade;
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.ceil(to / step) - first }, (_, index) => {
    const time = (first + index) * step;
    const style = `left:${(100 * (time - from)) / (to - from)}%`;
    return html("span", { style }, formatDuration(time, step));
  });
}

class GraphView {
  #paths = svg("g");
  #frames = svg("g", { "font-family": settings.font, "font-size": settings.fontSize });
  #gaps = svg("path", { class: "gaps", "stroke-width": GAP });
  #stripes = svg("path", { class: "stripes", "stroke-width": BAR_HEIGHT });
  outline = svg("rect", { class: "outline" });
  canvas = svg(
    "svg",
    { class: "canvas" },
    this.#paths,
    this.#frames,
    this.#stripes,
    this.#gaps,
    this.outline,
  );
  #axis = html("div", { class: "axis" });
  element = html("div", { class: "graph", tabindex: 0 }, this.#axis, this.canvas);

  /** @type {Box[]} */
  boxes = [];
  /** @type {Interval} */
  interval = [0, 1];
  inverted = false;
  /** @type {Graph} */
  graph = { root: new Frame(OMITTED, null, 0), whole: 0 };
  /** @type {Search | undefined} */
  search;
  #zoom = "";
  /** Whether some frames are elements only because they are near the screen. */
  #followsScroll = false;
  /** @type {Map<Frame, SVGGElement>} */
  #elements = new Map();
  /** @type {number[]} They only grow while zoomed in, so that frames stay where they are. */
  #laneDepths = [];

  /** @param {string} zoomKey in the state */
  constructor(zoomKey) {
    this.zoomKey = zoomKey;
    this.#frames.id = zoomKey === "zoom" ? "frames" : `${zoomKey}-frames`;
    this.element.addEventListener("scroll", () => this.#followsScroll && this.#paint());
  }

  get pixels() {
    return this.canvas.getBoundingClientRect().width;
  }

  /**
   * @param {Graph} graph
   * @param {Search} search
   * @param {boolean} inverted
   */
  show(graph, search, inverted) {
    const isNew = graph !== this.graph || inverted !== this.inverted || !this.boxes.length;
    this.graph = graph;
    this.search = search;
    this.inverted = inverted;
    const zoom = state.get(this.zoomKey);
    this.interval = parseInterval(zoom, graph.root.width);
    if (isNew || !zoom) this.#laneDepths = [];
    this.element.classList.toggle("upright", !inverted);
    if (isNew) this.element.scrollTop = 0;
    this.draw();
    if (zoom && (isNew || zoom !== this.#zoom)) this.#scrollPastCallers();
    else if (isNew && !graph.reversed) this.#scrollToOwnCode();
    this.#zoom = zoom;
  }

  draw() {
    const { pixels } = this;
    for (let least = LEAST_FRAME_WIDTH; !this.#findVisibleBoxes(pixels, least);) least *= 3;
    this.canvas.setAttribute("height", String(this.#assignRows()));
    this.#axis.replaceChildren(...(this.graph.timed ? timeTicks(this.interval, pixels) : []));
    this.#paint();
  }

  /** @param {Frame} frame */
  #isCaller({ start, end, width }) {
    const [from, to] = this.interval;
    return start <= from && end >= to && width > to - from;
  }

  /** @returns {Interval} the heights in the canvas that are on the screen */
  #shownHeights() {
    const top = this.element.getBoundingClientRect().top - this.canvas.getBoundingClientRect().top;
    return [top, top + this.element.clientHeight];
  }

  /** After a link or Back, the screen might hold nothing but the callers of what was zoomed to. */
  #scrollPastCallers() {
    const [top, bottom] = this.#shownHeights();
    const { frameHeight } = settings;
    const zoomed = this.boxes.filter(({ frame }) => !this.#isCaller(frame));
    if (!zoomed.length || zoomed.some(({ y }) => y >= top && y + frameHeight <= bottom)) return;
    const [{ y }] = zoomed;
    this.element.scrollTop += this.inverted ? y - top - frameHeight : y - bottom + 2 * frameHeight;
  }

  /** A test runner or a framework can fill the screen with its own frames. */
  #scrollToOwnCode() {
    const [widest] = this.boxes
      .filter((box) => box.width >= LEAST_READABLE_WIDTH && !box.isBar)
      .filter(({ frame }) => meaningOf(frame.style) === "your code")
      .sort((a, b) => b.width - a.width || a.frame.depth - b.frame.depth);
    if (!widest) return;
    const [top, bottom] = this.#shownHeights();
    const third = (bottom - top) / 3;
    const fromRoot = this.inverted ? widest.y - top : bottom - widest.y;
    if (fromRoot > 2 * third)
      this.element.scrollTop += this.inverted ? fromRoot - third : third - fromRoot;
  }

  #paint() {
    let wide = this.boxes.filter((box) => !box.isBar && box.width >= LEAST_ELEMENT_WIDTH);
    this.#followsScroll = wide.length > MOST_ELEMENTS;
    if (this.#followsScroll) {
      const [top, bottom] = this.#shownHeights();
      const margin = (bottom - top) / 4;
      wide = wide.filter(({ y }) => y > top - margin && y < bottom + margin);
    }
    const widest = new Set(wide.sort((a, b) => b.width - a.width).slice(0, MOST_ELEMENTS));
    this.#drawElements([...widest]);
    this.#drawPaths(this.boxes.filter((box) => !widest.has(box)));
    const gaps = wide.map(
      (box) => `M${box.x + box.width - GAP / 2} ${box.y}v${settings.frameHeight}`,
    );
    this.#gaps.setAttribute("d", gaps.join(""));
    this.#drawStripes(this.graph.timed ? [] : wide);
    this.canvas.classList.toggle("searching", Boolean(this.search?.text));
  }

  /**
   * Returns false if there are too many, and a greater least width would help.
   * @param {number} pixels
   * @param {number} leastWidth
   */
  #findVisibleBoxes(pixels, leastWidth) {
    const most = leastWidth < LEAST_ELEMENT_WIDTH * 2 ? MOST_BOXES : Infinity;
    const [from, to] = this.interval;
    const scale = pixels / (to - from);
    /** @type {Box[]} */
    const boxes = (this.boxes = []);
    walk(this.graph.root, (frame) => {
      if (frame.end <= from || frame.start >= to || !frame.width || boxes.length > most)
        return false;
      if (frame.widestMember * scale >= leastWidth) return true;
      const x = (Math.max(frame.start, from) - from) * scale;
      const width = (Math.min(frame.end, to) - from) * scale - x;
      const isBar = frame.style === OMITTED || frame.widestMember > 0 || width < leastWidth;
      const last = boxes.at(-1);
      const follows = last?.frame.parent === frame.parent && last.frame.lane === frame.lane;
      if (isBar && follows && last.isBar && x - last.x - last.width < 1)
        last.width = x + width - last.x;
      else boxes.push({ frame, x, width, y: 0, isBar });
      return !isBar;
    });
    return boxes.length <= most;
  }

  /** Returns the height that the rows take. */
  #assignRows() {
    const depths = this.#laneDepths;
    for (const { frame } of this.boxes)
      depths[frame.lane] = Math.max(depths[frame.lane] ?? 0, frame.depth);
    let rows = 0;
    const firstRows = depths.map((depth) => (rows += depth + 1) - depth - 1);
    for (const box of this.boxes) {
      const row = firstRows[box.frame.lane] + box.frame.depth;
      box.y = (this.inverted ? row : rows - 1 - row) * settings.frameHeight;
    }
    return rows * settings.frameHeight;
  }

  /** @param {Box[]} boxes */
  #drawElements(boxes) {
    const previous = this.#elements;
    this.#elements = new Map();
    for (const box of boxes) {
      const { frame } = box;
      const element = previous.get(frame) ?? this.#createElement(frame);
      previous.delete(frame);
      this.#elements.set(frame, element);
      this.#updateElement(element, box);
    }
    for (const element of previous.values()) element.remove();
  }

  /** @param {Frame} frame */
  #createElement(frame) {
    const title = svg("title", {}, frameTitle(frame, this.graph.whole));
    return this.#frames.appendChild(svg("g", {}, title, svg("rect"), svg("text")));
  }

  /**
   * @param {SVGGElement} element
   * @param {Box} box
   */
  #updateElement(element, { frame, x, y, width }) {
    const [, rectangle, text] = element.children;
    const { frameHeight, fontSize } = settings;
    const isMatch = !frame.isWhole && this.search?.matches(frame.style);
    element.setAttribute("class", isMatch ? "match" : this.#isCaller(frame) ? "caller" : "");
    const fill = rgb(isMatch ? MATCH_COLOUR : frame.style.colour);
    withAttributes(rectangle, { x, y, width, height: frameHeight - 1 || 1, fill });
    const label = fitLabel(frame.style, width - LABEL_INSET - 1);
    if (label !== text.textContent) text.textContent = label;
    const baseline = Math.round(y + (frameHeight - 1) / 2 + fontSize * 0.35);
    if (label) withAttributes(text, { x: x + LABEL_INSET, y: baseline });
  }

  /** @param {Box[]} boxes */
  #drawPaths(boxes) {
    /** @type {Map<number, string>} */
    const outlines = new Map();
    const add = (/** @type {number} */ colour, /** @type {Box} */ box) => {
      const fullHeight = settings.frameHeight - 1 || 1;
      const height = box.isBar ? Math.min(BAR_HEIGHT, fullHeight) : fullHeight;
      const y = this.inverted ? box.y : box.y + fullHeight - height;
      const width = Math.round(box.width * 100) / 100;
      const outline = `M${Math.round(box.x * 100) / 100} ${y}h${width}v${height}h-${width}z`;
      outlines.set(colour, (outlines.get(colour) ?? "") + outline);
    };
    for (const box of boxes) {
      const { style } = box.frame;
      add(
        box.isBar ? OMITTED.colour : this.search?.matches(style) ? MATCH_COLOUR : style.colour,
        box,
      );
    }
    const paths = [...outlines].map(([colour, d]) =>
      svg("path", { d, fill: rgb(colour), class: colour === MATCH_COLOUR ? "match" : "" }),
    );
    this.#paths.replaceChildren(...paths);
  }

  /**
   * Shows for which share of their time frames waited, unless their colour says that they only do.
   * @param {Box[]} boxes
   */
  #drawStripes(boxes) {
    const legend = settings.legend.find(({ meaning }) => meaning === "waiting");
    const stripes = boxes
      .filter(({ frame }) => legend && frame.waiting && frame.style.swatch !== legend.swatch)
      .map(
        ({ frame, x, y, width }) =>
          `M${x} ${y + BAR_HEIGHT / 2}h${(width * frame.waiting) / frame.total}`,
      );
    this.#stripes.setAttribute("d", stripes.join(""));
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const x = event.clientX - bounds.left;
    const y =
      Math.floor((event.clientY - bounds.top) / settings.frameHeight) * settings.frameHeight;
    const distance = (/** @type {Box} */ box) => Math.max(box.x - x, x - box.x - box.width, 0);
    const near = this.boxes.filter((box) => box.y === y && distance(box) < 1);
    return near.sort((a, b) => distance(a) - distance(b)).at(0);
  }
}
