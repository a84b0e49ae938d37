// Pointer and keyboard on a graph: the current frame, its tooltip, zooming and panning.

const LEAST_DRAG = 4; // pixels
const TOOLTIP_DISTANCE = 14; // pixels
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.2; // of the width
const WHEEL_ZOOM = 1.005; // for each pixel

class GraphControls {
  tooltip = html("div", { class: "tooltip", role: "status", hidden: "" });
  /** A blank title under the pointer keeps the browser's own tooltip away. */
  #blankTitle = svg("title", {}, " ");
  /** @type {Frame | undefined} */
  #current;
  /** @type {MouseEvent | undefined} Unless the keyboard chose the current frame. */
  #pointer;
  /** @type {{x: number, interval: Interval, hasMoved: boolean, isTouch: boolean} | undefined} */
  #drag;

  /**
   * @param {GraphView} view
   * @param {(frame: Frame) => Record<string, string>} choose what else zooming to a frame changes
   */
  constructor(view, choose = () => ({})) {
    this.view = view;
    this.choose = choose;
    const { canvas, element } = view;
    canvas.addEventListener("pointerdown", (event) => {
      const isTouch = event.pointerType === "touch";
      this.#drag = { x: event.clientX, interval: view.interval, hasMoved: false, isTouch };
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") this.point(undefined);
    });
    canvas.addEventListener("click", (event) => this.#click(event));
    // A finger does not leave: it scrolls, or comes down somewhere else.
    canvas.addEventListener("pointercancel", () => this.point(undefined));
    addEventListener("pointerdown", (event) => {
      if (!event.composedPath().includes(canvas)) this.point(undefined);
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
      0: () => state.go({ zoom: "", callers: "" }),
      "+": () => this.#magnify(KEY_ZOOM, 0.5),
      "=": () => this.#magnify(KEY_ZOOM, 0.5),
      "-": () => this.#magnify(1 / KEY_ZOOM, 0.5),
      a: () => this.#pan(this.view.interval, -KEY_PAN),
      d: () => this.#pan(this.view.interval, KEY_PAN),
      n: () => this.visitMatch(1),
      N: () => this.visitMatch(-1),
      f: () => this.#current && state.go({ search: searchFor(this.#current.style) }),
      c: () => this.#current && navigator.clipboard?.writeText(this.#current.style.name),
    };
  }

  /** Call when the view has been drawn again. */
  refresh() {
    this.point(this.tooltip.hidden ? undefined : this.#boxOf(this.#current), this.#pointer);
  }

  /** @param {number} direction 1 for the next narrower match, -1 for the next wider */
  visitMatch(direction) {
    const frames = this.view.search?.find(this.view.graph) ?? [];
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
    // Or Enter would go to the button that Tab had reached.
    this.view.element.focus({ preventScroll: true });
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
    return { [this.view.zoomKey]: to - from >= span ? "" : `${round(from)}-${round(to)}` };
  }

  /** @param {Box | undefined} box */
  #zoomTo(box) {
    if (!box) return;
    const { frame } = box;
    const [from, to] = this.view.interval;
    const barEnd = from + ((box.x + box.width) / this.view.pixels) * (to - from);
    const zoom = this.#zoomState([
      frame.start,
      box.isBar ? Math.max(barEnd, frame.end) : frame.end,
    ]);
    state.go(box.isBar ? zoom : { ...zoom, ...this.choose(frame) });
  }

  /**
   * A finger cannot point, so its first tap on a frame does that.
   * @param {MouseEvent} event
   */
  #click(event) {
    if (this.#drag?.hasMoved) return;
    const box = this.view.boxAt(event);
    const isPointedAt = !this.tooltip.hidden && box?.frame === this.#current;
    if (this.#drag?.isTouch && !isPointedAt) {
      this.point(box, event);
      return;
    }
    if (this.#drag?.isTouch) this.point(undefined);
    this.#zoomTo(box);
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  #slideTo(from, length) {
    const start = clamp(from, 0, this.view.graph.root.width - length);
    state.slide(this.#zoomState([start, start + length]));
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
    if (event.pointerType === "touch") return;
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
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY) && state.get(this.view.zoomKey)) {
      this.#pan(this.view.interval, event.deltaX / width);
    } else {
      return;
    }
    event.preventDefault();
  }
}
