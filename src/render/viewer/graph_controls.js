// Pointer and keyboard on a graph: the current frame, its tooltip, zooming and panning.

const LEAST_DRAG = 4; // pixels
const TOOLTIP_DISTANCE = 14; // pixels
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.2; // of the width
const WHEEL_ZOOM = 1.005; // for each pixel
const LEAST_MATCH_SHARE = 1e-4; // when stepping through a bottom-up graph, which grows on demand

class GraphControls {
  tooltip = html("div", { class: "tooltip", role: "status", hidden: "" });
  /** A blank title under the pointer keeps the browser's own tooltip away. */
  #blankTitle = svg("title", {}, " ");
  /** @type {Frame | undefined} */
  #current;
  /** @type {MouseEvent | undefined} Unless the keyboard chose the current frame. */
  #pointer;
  /** @type {{x: number, interval: Interval, hasMoved: boolean} | undefined} */
  #drag;

  /** @param {GraphView} view */
  constructor(view) {
    this.view = view;
    const { canvas, element } = view;
    canvas.addEventListener("pointerdown", (event) => {
      this.#drag = { x: event.clientX, interval: view.interval, hasMoved: false };
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerleave", () => this.point(undefined));
    canvas.addEventListener("click", (event) => {
      if (!this.#drag?.hasMoved) this.#zoomTo(view.boxAt(event));
    });
    element.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    new ResizeObserver(() => element.isConnected && view.draw()).observe(element);
  }

  /** @returns {Record<string, () => void>} */
  get keys() {
    const towardsLeaves = () => this.#step((frame) => this.#widestChild(frame));
    const towardsRoot = () => this.#step((frame) => frame.parent ?? undefined);
    return {
      ArrowUp: this.view.inverted ? towardsRoot : towardsLeaves,
      ArrowDown: this.view.inverted ? towardsLeaves : towardsRoot,
      ArrowLeft: () => this.#step((frame) => this.#neighbour(frame, -1)),
      ArrowRight: () => this.#step((frame) => this.#neighbour(frame, 1)),
      Enter: () => this.#zoomTo(this.#boxOf(this.#current)),
      0: () => state.go({ zoom: "" }),
      "+": () => this.#magnify(KEY_ZOOM, 0.5),
      "=": () => this.#magnify(KEY_ZOOM, 0.5),
      "-": () => this.#magnify(1 / KEY_ZOOM, 0.5),
      a: () => this.#pan(this.view.interval, -KEY_PAN),
      d: () => this.#pan(this.view.interval, KEY_PAN),
      n: () => this.visitMatch(1),
      N: () => this.visitMatch(-1),
      f: () =>
        this.#current && state.go({ search: `^${Search.escape(this.#current.style.name)}$` }),
      c: () => this.#current && navigator.clipboard?.writeText(this.#current.style.name),
    };
  }

  /** Call when the view has been drawn again. */
  refresh() {
    this.point(this.tooltip.hidden ? undefined : this.#boxOf(this.#current), this.#pointer);
  }

  /** @param {number} direction 1 for the next narrower match, -1 for the next wider */
  visitMatch(direction) {
    const { search, graph } = this.view;
    const leastWidth = graph.upright ? graph.root.width * LEAST_MATCH_SHARE : 0;
    const { frames } = search.find(graph.root, leastWidth);
    const index = this.#current ? frames.indexOf(this.#current) : -1;
    const frame = frames.at(index < 0 ? 0 : (index + direction) % frames.length);
    if (!frame) return;
    state.go(this.#zoomState([frame.start, frame.end]));
    this.#reveal(this.#boxOf(frame));
  }

  /**
   * Outlines a box and describes it, beside the pointer or else beside the box.
   * @param {Box | undefined} box
   * @param {MouseEvent} [event]
   */
  point(box, event) {
    const { outline, canvas, graph } = this.view;
    const { tooltip } = this;
    tooltip.hidden = !box;
    outline.style.display = box ? "" : "none";
    if (!box) return;
    this.#current = box.frame;
    this.#pointer = event;
    withAttributes(outline, {
      x: box.x,
      y: box.y,
      width: box.width,
      height: settings.frameHeight - 1,
    });
    const isZoomable = box.isBar && box.frame.style !== OMITTED;
    tooltip.replaceChildren(
      ...(isZoomable ? ["Small frames: click to zoom in"] : describeFrame(box.frame, graph)),
    );
    const bounds = canvas.getBoundingClientRect();
    const x = (event?.clientX ?? bounds.left + box.x) + TOOLTIP_DISTANCE;
    const below = bounds.top + box.y + settings.frameHeight + TOOLTIP_DISTANCE / 2;
    const above = bounds.top + box.y - tooltip.offsetHeight - TOOLTIP_DISTANCE / 2;
    const y = below + tooltip.offsetHeight < innerHeight ? below : Math.max(above, 0);
    const mostX = innerWidth - tooltip.offsetWidth - TOOLTIP_DISTANCE;
    tooltip.style.translate = `${Math.round(clamp(x, 0, mostX))}px ${Math.round(y)}px`;
  }

  /** @param {Frame | undefined} frame */
  #boxOf(frame) {
    return this.view.boxes.find((box) => box.frame === frame);
  }

  /** @param {Box | undefined} box */
  #reveal(box) {
    if (!box) return;
    this.point(box);
    this.view.outline.scrollIntoView({ block: "nearest" });
    this.point(box);
  }

  /** @param {(frame: Frame) => Frame | undefined} choose */
  #step(choose) {
    const box = this.#boxOf(this.#current);
    this.#reveal(box ? (this.#boxOf(choose(box.frame)) ?? box) : this.view.boxes[0]);
  }

  /** @param {Frame} frame */
  #widestChild(frame) {
    const children = this.view.boxes.filter((box) => box.frame.parent === frame);
    return children.sort((a, b) => b.width - a.width).at(0)?.frame;
  }

  /**
   * @param {Frame} frame
   * @param {number} direction
   */
  #neighbour(frame, direction) {
    const y = this.#boxOf(frame)?.y;
    const row = this.view.boxes.filter((box) => box.y === y).map((box) => box.frame);
    return row[row.indexOf(frame) + direction];
  }

  /** @param {Interval} interval */
  #zoomState([from, to]) {
    const span = this.view.graph.root.width;
    const round = (/** @type {number} */ value) => Math.round(clamp(value, 0, span) * 100) / 100;
    return { zoom: to - from >= span ? "" : `${round(from)}-${round(to)}` };
  }

  /** @param {Box | undefined} box */
  #zoomTo(box) {
    if (!box) return;
    const { frame } = box;
    const [from, to] = this.view.interval;
    const barEnd = from + ((box.x + box.width) / this.view.pixels) * (to - from);
    state.go(this.#zoomState([frame.start, box.isBar ? Math.max(barEnd, frame.end) : frame.end]));
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  #slideTo(from, length) {
    const start = clamp(from, 0, this.view.graph.root.width - length);
    state.adjust(this.#zoomState([start, start + length]));
  }

  /**
   * @param {number} factor
   * @param {number} pivot the point that stays, as a share of the width
   */
  #magnify(factor, pivot) {
    const [from, to] = this.view.interval;
    const length = Math.max((to - from) / factor, 1);
    this.#slideTo(from + (to - from - length) * pivot, length);
  }

  /**
   * @param {Interval} interval
   * @param {number} share of the width
   */
  #pan([from, to], share) {
    this.#slideTo(from + (to - from) * share, to - from);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const drag = event.buttons === 1 ? this.#drag : undefined;
    if (drag && (drag.hasMoved ||= Math.abs(event.clientX - drag.x) > LEAST_DRAG)) {
      this.view.canvas.setPointerCapture(event.pointerId);
      this.#pan(drag.interval, (drag.x - event.clientX) / this.view.pixels);
      return;
    }
    const { target } = event;
    if (target instanceof SVGRectElement && !target.firstChild) target.append(this.#blankTitle);
    this.point(this.view.boxAt(event), event);
  }

  /** @param {WheelEvent} event */
  #turn(event) {
    const { left, width } = this.view.canvas.getBoundingClientRect();
    this.point(undefined);
    if (event.ctrlKey || event.metaKey) {
      this.#magnify(WHEEL_ZOOM ** -event.deltaY, (event.clientX - left) / width);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY) && state.get("zoom")) {
      this.#pan(this.view.interval, event.deltaX / width);
    } else {
      return;
    }
    event.preventDefault();
  }
}
