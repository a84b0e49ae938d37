// The lines of the chosen function, from what viewer_source.c writes.

/**
 * @typedef {[number: number, depth: number, self: number, total: number, text: string, origin: string]} SourceLine
 * @typedef {{name: string, path: string, warning: string, lines: SourceLine[]}} SourceFunction
 * @typedef {{total: number, functions: SourceFunction[]}} Listing
 */

class SourceView {
  element = html("section", { class: "source", hidden: "" });
  /** @type {Listing} */
  #listing;
  #key = "";

  /** @param {Cursor[]} columns none, if the page has no source */
  constructor([json]) {
    this.#listing = json ? JSON.parse(json.text()) : { total: 0, functions: [] };
    this.exists = Boolean(json);
  }

  /**
   * @param {string} name of the function; empty to show nothing
   * @param {string} otherMetric what the lines are weighed by, if that is not what the page shows
   * @param {boolean} isFiltered
   */
  show(name, otherMetric, isFiltered) {
    const key = `${otherMetric} ${isFiltered} ${name}`;
    this.element.hidden = !name || !this.exists;
    if (this.element.hidden || key === this.#key) return;
    this.#key = key;
    const functions = this.#listing.functions.filter((each) => each.name === name && !otherMetric);
    const absence = otherMetric
      ? `The page has source lines for ${otherMetric} only.`
      : "The page has no source for this function: it was not found in the source folder, or has too little weight.";
    const scope = settings.differential
      ? "These figures are of head's last run."
      : isFiltered
        ? "These figures are of the whole profile."
        : "";
    const remark = !functions.length ? absence : scope;
    const close = button("×", "Close the source (Esc)", () => state.go({ function: "" }));
    const body = html(
      "div",
      {},
      html("p", {}, remark),
      ...functions.flatMap((each) => this.#list(each)),
    );
    this.element.replaceChildren(html("h2", {}, html("span", {}, name), close), body);
    const hottest = body.querySelector(".hottest");
    if (hottest)
      body.scrollTop =
        hottest.getBoundingClientRect().top -
        body.getBoundingClientRect().top -
        body.clientHeight / 2;
  }

  /** @param {SourceFunction} listed */
  #list({ path, warning, lines }) {
    const most = lines.reduce((greatest, [, , , total]) => Math.max(greatest, total), 0);
    const cell = (/** @type {number} */ weight) =>
      weight ? weightCell(weight, this.#listing.total, most) : html("td");
    let previous = 0;
    const rows = lines.map(([number, depth, self, total, text, origin]) => {
      const followsGap = !depth && previous > 0 && number > previous + 1;
      if (!depth) previous = number;
      const kinds = [depth && "inlined", followsGap && "after-gap", total === most && "hottest"];
      const code = number
        ? `${"  ".repeat(depth)}${depth ? text.trim() : text}`
        : "(code without a line)";
      return html(
        "tr",
        { class: kinds.filter(Boolean).join(" ") },
        cell(self),
        cell(total),
        html("td", { class: "number" }, depth ? "↳" : String(number || "")),
        html("td", { class: "code" }, code, html("small", {}, origin)),
      );
    });
    const headings = ["Self", "Total", "", path].map((text) => html("th", {}, text));
    return [
      html("p", { class: "warning" }, warning),
      html("table", {}, html("tr", {}, ...headings), ...rows),
    ];
  }
}
