// The page of `flame trend`: a search, a choice of range, and the run under the pointer.
"use strict";

(function startTrend() {
  /** @typedef {{x: number, y: number, commit: number, value: string}} Dot */

  const list = /** @type {HTMLElement} */ (document.getElementById("commits"));
  const commits = (list.textContent ?? "").split("\n");
  const machines = [...document.querySelectorAll(".legend .entry")].map((each) => each.textContent);
  const ranges = [...document.querySelectorAll("main")];
  const charts = [...document.querySelectorAll("svg")];
  const tip = html("div", { class: "run", hidden: "" });
  const ring = svg("circle", { class: "pointed", r: 6 });
  const link = svg("a", {}, ring);

  /** @param {SVGSVGElement} chart */
  function dotsOf(chart) {
    return [...chart.querySelectorAll(".dots")].flatMap((path) => {
      const places = [...(path.getAttribute("d") ?? "").matchAll(/M(\S+) (\S+?)h/g)];
      return (path.getAttribute("data-runs") ?? "").split("\n").map((run, index) => ({
        x: Number(places[index][1]),
        y: Number(places[index][2]),
        commit: parseInt(run),
        value: run.slice(run.indexOf(" ") + 1),
      }));
    });
  }

  /**
   * @param {SVGSVGElement} chart
   * @param {Dot} dot
   * @param {PointerEvent} event
   */
  function point(chart, dot, event) {
    const [time, machine, ...words] = commits[dot.commit].split(" ");
    const id = words.join(" ");
    const isHash = /^[0-9a-f]{40,}$/.test(id);
    const repository = list.dataset.repository ?? "";
    if (isHash && /^https?:\/\//.test(repository))
      link.setAttribute("href", `${repository}/commit/${id}`);
    else link.removeAttribute("href");
    withAttributes(ring, { cx: dot.x, cy: dot.y });
    if (link.parentNode !== chart) chart.append(link);
    const date = Number(time) ? new Date(Number(time) * 1000).toISOString().slice(0, 10) : "";
    const name = isHash ? id.slice(0, 7) : id;
    tip.textContent = `${dot.value} at ${name} ${date}\n${machines[Number(machine)]}`;
    tip.hidden = false;
    const room = document.documentElement.clientWidth - tip.offsetWidth;
    tip.style.left = `${clamp(event.pageX + 12, 0, room)}px`;
    tip.style.top = `${event.pageY + 16}px`;
  }

  for (const chart of charts) {
    /** @type {Dot[] | undefined} */
    let dots;
    chart.addEventListener("pointermove", (event) => {
      dots ??= dotsOf(chart);
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(
        chart.getScreenCTM()?.inverse(),
      );
      const distance = (/** @type {Dot} */ dot) => Math.hypot(dot.x - at.x, (dot.y - at.y) / 4);
      const nearest = dots.reduce((best, dot) => (distance(dot) < distance(best) ? dot : best));
      point(chart, nearest, event);
    });
    chart.addEventListener("pointerleave", () => {
      tip.hidden = true;
      link.remove();
    });
  }

  const search = html("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  search.addEventListener("input", () => {
    for (const chart of charts) {
      const name = chart.querySelector(".name title")?.textContent ?? "";
      chart.toggleAttribute("hidden", !name.toLowerCase().includes(search.value.toLowerCase()));
    }
  });
  const choices = ranges.map((range) =>
    button(range.dataset.range ?? "", "Show these commits", () => choose(range)),
  );

  /** @param {HTMLElement} chosen */
  function choose(chosen) {
    ranges.forEach((range, index) => {
      range.hidden = range !== chosen;
      choices[index].setAttribute("aria-pressed", String(range === chosen));
    });
  }

  choose(ranges[0]);
  document.querySelector(".tools")?.append(...(ranges.length > 1 ? choices : []), search);
  document.body.append(tip);
})();
