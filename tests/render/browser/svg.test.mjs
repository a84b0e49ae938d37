import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  click,
  frame,
  frames,
  goBack,
  inBrowser,
  isZoomedTo,
  pointAt,
  press,
  reload,
  search,
  started,
  withThemes,
} from "./browser.mjs";

const background = (page) =>
  page.$eval(".viewer", (viewer) => getComputedStyle(viewer).backgroundColor);

/** The colour of one point of the screen. */
async function pixel(page, x, y) {
  const png = await page.screenshot({ clip: { x, y, width: 1, height: 1 } });
  return page.evaluate(
    async (source) => {
      const image = Object.assign(new Image(), { src: source });
      await image.decode();
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, 1, 1).data.slice(0, 3).join();
    },
    `data:image/png;base64,${png.toString("base64")}`,
  );
}

withThemes({
  async "in an img tag the frames are drawn, on a light or a dark page"(open) {
    const drawn = /<title>main .*?y="(\d+)".*?rgb\((.*?)\)/.exec(readFileSync("small.svg", "utf8"));
    const page = await open("image.html", "", () => {});
    assert.equal(await pixel(page, 500, Number(drawn[1]) + 8), drawn[2]);
    assert.equal(await pixel(page, 2, 2), "255,255,255");
    await page.emulateMedia({ colorScheme: "dark" });
    await page.reload();
    assert.equal(await pixel(page, 2, 2), "20,23,28");
  },

  async "the theme follows the browser until the reader chooses"(open) {
    const page = await open("small.svg");
    assert.equal(await background(page), "rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await background(page), "rgb(20, 23, 28)");
    await press(page, "t");
    assert.equal(await background(page), "rgb(255, 255, 255)");
    await page.waitForURL(/theme=light/);
  },
});

inBrowser({
  async "the viewer gives its frames the titles of the fixed picture"(open) {
    const page = await open("small.svg");
    const fixed = await page.evaluate(
      (text) => {
        const picture = new DOMParser().parseFromString(text, "image/svg+xml");
        return [...picture.querySelectorAll("g > title")].map((title) => title.textContent);
      },
      readFileSync("small.svg", "utf8"),
    );
    assert.equal(fixed.length, 10);
    assert.deepEqual((await frames(page)).map(({ title }) => title).sort(), fixed.sort());
  },

  async "a click zooms, and the URL, Back and the button follow"(open) {
    const page = await open("small.svg");
    await click(page, "parse");
    assert.ok(await isZoomedTo(page, "parse"));
    assert.equal(await frame(page, "draw"), undefined);
    assert.equal((await frame(page, "main")).kind, "caller");
    await reload(page);
    assert.ok(await isZoomedTo(page, "parse"));
    await page.click("text=Reset zoom");
    assert.ok(await frame(page, "draw"));
    await goBack(page);
    assert.ok(await isZoomedTo(page, "parse"));
  },

  async "search gives the matched share, in which no sample counts twice"(open) {
    const page = await open("small.svg");
    for (const [text, answer] of [
      ["fill|blend", "Matched: 50.00%"],
      ["^(read|table)", "Matched: 30.00%"],
      ["operator[]", "Matched: 10.00%"],
      ["Fill", "No match"],
      ["(", "No such name, and no pattern: a ( is not closed"],
    ]) {
      assert.equal(await search(page, text), answer, text);
    }
    await open("small.svg", "?s=parse");
    const matches = (await frames(page)).filter(({ kind }) => kind === "match");
    assert.deepEqual(
      matches.map(({ name }) => name),
      ["parse"],
    );
  },

  async "the keyboard alone moves, zooms and searches"(open) {
    const page = await open("small.svg");
    await press(page, "ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight");
    assert.equal(await page.textContent(".tooltip .name"), "parse");
    await press(page, "Enter");
    assert.ok(await isZoomedTo(page, "parse"));
    await press(page, "/", "b", "l", "e", "n", "d", "Enter", "n");
    assert.ok(await isZoomedTo(page, "blend"));
    await press(page, "Escape", "Escape");
    assert.equal(await page.evaluate(() => location.hash), "");
    await press(page, "i");
    assert.ok((await frame(page, "all")).y < (await frame(page, "main")).y);
  },

  async "the wheel zooms and a drag pans"(open) {
    const page = await open("small.svg");
    const before = await frame(page, "blend");
    await pointAt(page, "blend");
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -60);
    await page.keyboard.up("Control");
    await page.waitForURL(/zoom=/);
    const zoomed = await frame(page, "blend");
    assert.ok(zoomed.width > before.width * 1.2);
    await page.mouse.down();
    await page.mouse.move(before.x + before.width / 2 + 20, before.y + 8);
    await page.mouse.up();
    assert.equal(Math.round((await frame(page, "blend")).x - zoomed.x), 20);
  },

  async "hovering shows the file and line"(open) {
    const page = await open("recorded.svg");
    await pointAt(page, "phase_b");
    assert.match(
      await page.textContent(".tooltip"),
      /^phase_b.*a_b_a\.c:10Total.*your code · a_b_a$/,
    );
  },

  async "a frame too narrow for the fixed picture is found and shown"(open) {
    assert.doesNotMatch(readFileSync("fine.svg", "utf8"), /<title>rare/);
    const page = await open("fine.svg", "#search=rare");
    await press(page, "n");
    assert.equal((await frame(page, "rare")).label, "rare");
  },

  async "200,000 stacks take few elements, and a search gives the true share"(open) {
    const page = await open("wide.svg", "#search=^part_1.$");
    assert.ok((await page.$$eval("*", (elements) => elements.length)) < 7000);
    assert.equal(await page.textContent(".matched"), readFileSync("wide.txt", "utf8"));
    await click(page, "module_3");
    assert.ok(await isZoomedTo(page, "module_3"));
  },

  async "a search takes a name as it is shown, or a pattern as --focus does"(open) {
    const page = await open("names.svg");
    for (const [text, answer] of [
      ["[truncated]", "Matched: 1.00%"],
      ["[other]", "No match"],
      ["operator()", "Matched: 2.00%"],
      ["(?i)MALLOC", "Matched: 8.00%"],
      ["MALLOC", "No match"],
      ["parse", "Matched: 30.00%"],
      ["^parse$", "Matched: 10.00%"],
      ["^[[:upper:]]\\w{3,4}\\>", "Matched: 22.00%"],
      ["\\<(mal+oc|operator<)", "Matched: 12.00%"],
      ["^(\\w+_?)+::expand$", "Matched: 16.00%"],
      ["(tsubst", "No such name, and no pattern: a ( is not closed"],
      ["a{999}{999}", "No such name, and no pattern: it repeats too much"],
    ])
      assert.equal(await search(page, text), answer, text);
  },

  async "Back undoes a zoom by key, and capitals work as the help shows them"(open) {
    const page = await open("small.svg");
    await press(page, "+");
    await goBack(page);
    assert.equal(await page.evaluate(() => location.hash), "");
    await press(page, "I");
    assert.ok((await frame(page, "all")).y < (await frame(page, "main")).y);
  },

  async "after Tab, the arrow keys bring Enter back to the graph"(open) {
    const page = await open("small.svg");
    await page.focus("button");
    await press(page, "ArrowUp", "ArrowUp", "ArrowUp", "Enter");
    assert.ok(await isZoomedTo(page, "draw"));
    assert.ok((await frame(page, "all")).y > (await frame(page, "main")).y);
  },

  async "a leaf in the middle of a deep stack is found, and is on the screen after a reload"(open) {
    const page = await open("deep.svg", "#search=middle");
    await press(page, "n");
    await reload(page);
    const { y } = await frame(page, "middle");
    assert.ok(y > 0 && y < 700, `at ${y}`);
  },

  async "it opens at your code when a runner's frames would fill the screen"(open) {
    const page = await open("runner.svg");
    const isShown = async (name) => {
      const { y } = await frame(page, name);
      return y > 100 && y < 680;
    };
    assert.ok((await isShown("my_test")) && (await isShown("callee")));
    await press(page, "i");
    assert.ok((await isShown("my_test")) && (await isShown("callee")));
  },

  async "it starts in a frame that is sandboxed, or hidden at first"(open) {
    const page = await open("frames.html", "", () => {});
    await page.$eval("[hidden]", (hidden) => (hidden.hidden = false));
    for (const name of ["hidden", "sandboxed"])
      await started(await (await page.$(`#${name}`)).contentFrame());
  },
});
