import assert from "node:assert/strict";
import {
  click,
  frame,
  frames,
  inBrowser,
  isZoomedTo,
  pointAt,
  reload,
  started,
  table,
} from "./browser.mjs";

async function dragOverTimeline(page, from, to) {
  const { x, y, width } = await page.locator(".strips").boundingBox();
  await page.mouse.move(x + width * from, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 5);
  await page.mouse.up();
}

inBrowser({
  async "names and titles stay text"(open) {
    const page = await open("small.html");
    assert.equal(await page.title(), "</title>&");
    assert.ok(await frame(page, '</script><b>&"bold"'));
    assert.equal(await page.locator(".timeline").count(), 0);
  },

  async "bottom-up starts from the functions that ran"(open) {
    const page = await open("threads.html");
    await page.click("text=Bottom-up");
    const [all, copy, load] = await Promise.all(
      ["all", "copy", "load"].map((name) => frame(page, name)),
    );
    assert.equal(copy.title, "copy (1,000 samples, 83.33%)");
    assert.equal(load.title, "load (500 samples, 41.67%)");
    assert.deepEqual([copy.y - all.y, load.y - all.y], [16, 32]);
  },

  async "bottom-up shows its lightest functions once the reader zooms in"(open) {
    const page = await open("light.html", "#view=bottom-up&zoom=1000000-1000030");
    assert.equal((await frame(page, "rare")).title, "rare (20 samples, 0.00%)");
    assert.equal((await frame(page, "rarer")).y, (await frame(page, "all")).y + 16);
  },

  async "the table counts recursion once, sorts, and leads to the graph"(open) {
    const page = await open("threads.html", "#view=table");
    assert.deepEqual((await table(page)).slice(0, 3), [
      "1,000 1,000 copy",
      "200 200 zip",
      "0 1,000 main",
    ]);
    await page.click("th >> text=Function");
    assert.equal((await table(page))[1], "0 500 load");
    await page.click("th >> text=Function");
    assert.equal((await table(page))[0], "200 200 zip");
    await page.fill("input[type=search]", "sa");
    assert.deepEqual(await table(page), ["0 500 save"]);
    await page.click("tbody >> text=save");
    assert.equal((await frame(page, "save")).kind, "match");
  },

  async "the thread filter applies to every view"(open) {
    const page = await open("threads.html");
    await page.uncheck("[aria-label='app (1)']");
    assert.equal((await frame(page, "all")).title, "all (200 samples, 100%)");
    assert.equal(await frame(page, "main"), undefined);
    await page.click("text=Table");
    assert.deepEqual(await table(page), ["200 200 zip", "0 200 start"]);
    await page.uncheck("[aria-label='helper (2)']");
    assert.match(await page.textContent("main"), /no samples are selected/);
  },

  async "a selection on the timeline filters the graph, and keeps the zoom"(open) {
    const page = await open("threads.html");
    await click(page, "main");
    await dragOverTimeline(page, 0.1, 0.6);
    await reload(page);
    assert.equal((await frame(page, "all")).title, "all (600 samples, 100%)");
    assert.equal((await frame(page, "load")).title, "load (400 samples, 66.67%)");
    assert.equal((await frame(page, "save")).title, "save (100 samples, 16.67%)");
    assert.ok(await isZoomedTo(page, "main"));
    await page.click("text=Clear");
    assert.equal((await frame(page, "all")).title, "all (1,200 samples, 100%)");
  },

  async "a long recording keeps its timeline, and a selection its exact total"(open) {
    const page = await open("long.html");
    await dragOverTimeline(page, 0.25, 0.5);
    assert.equal((await frame(page, "main")).title, "main (30,000 samples, 100.00%)");
  },

  async "the flame chart has a lane for each thread, along one time axis"(open) {
    const page = await open("threads.html", "#view=chart");
    const [first, second] = await frames(page, "copy");
    const helper = await frame(page, "helper");
    assert.equal(Math.round(second.x - first.x), Math.round(first.width));
    assert.ok(helper.y < first.y && Math.abs(helper.width / first.width - 0.4) < 0.01);
    assert.match(await page.textContent(".graph .axis"), /400 ms/);
  },

  async "a comparison lists inclusive and self change, and what disappeared"(open) {
    const page = await open("changes.html", "#view=table");
    assert.deepEqual(await table(page), [
      "100 → 300 +200 100 → 300 +200 a",
      "0 → 0 0 150 → 300 +150 main",
      "50 → 0 -50 50 → 0 -50 gone",
    ]);
  },

  async "--negate swaps the sides"(open) {
    const page = await open("negated.html");
    await pointAt(page, "a");
    assert.match(await page.textContent(".tooltip"), /Total2,000 → 1,000 samples-50.00%/);
  },

  async "a comparison shows recorded counts, names its scaling, and puts the cause first"(open) {
    const page = await open("compared.html", "#view=table");
    assert.match(await page.textContent(".summary"), /against the base × 1\.100/);
    const rows = await table(page);
    assert.equal(rows[0], "20,000 → 66,000 +44,000 20,000 → 66,000 +44,000 grown");
    assert.ok(rows.includes("40,000 → 44,000 0 40,000 → 44,000 0 steady_0"));
    const findings = await page.locator("tbody td:first-child").allTextContents();
    assert.deepEqual([findings[0], findings.at(-1)], ["cause", "within noise"]);
  },

  async "equal sides show no change, however many frames are too small to draw"(open) {
    const page = await open("equal.html", "#view=table");
    assert.equal((await table(page))[0], "30,000 → 30,000 0 30,000 → 30,000 0 leaf");
  },

  async "a name in the table finds that function alone"(open) {
    const page = await open("names.html", "#view=table");
    await page.click("tbody button[title=parse]");
    assert.equal(await page.textContent(".matched"), "Matched: 10.00%");
  },

  async "the sandwich has one function's callers above it and its callees below"(open) {
    const page = await open("threads.html", "#view=sandwich");
    const callers = () => page.locator("#callers-frames title").allTextContents();
    assert.ok((await callers()).includes("load (500 samples, 41.67%)"));
    await page.click(".functions >> text=zip");
    assert.deepEqual(
      (await callers()).sort(),
      ["helper", "start", "zip"].map((name) => `${name} (200 samples, 16.67%)`),
    );
    assert.deepEqual(
      (await frames(page)).map(({ name }) => name),
      ["zip", "zip"],
    );
    await page.click(".functions >> text=main");
    assert.deepEqual((await frames(page)).map(({ name }) => name).sort(), [
      "copy",
      "copy",
      "load",
      "main",
      "save",
    ]);
  },

  async "switches charge the kernel, libraries and inlined calls to their callers"(open) {
    const page = await open("kinds.html", "#view=table");
    await page.click("text=Only my code");
    assert.deepEqual(await table(page), ["50 50 less", "30 30 helper", "20 100 main"]);
    await page.click("label >> text=Inlined");
    assert.deepEqual(await table(page), ["50 100 main", "50 50 less"]);
    await page.click("nav >> text=Flame graph");
    assert.equal((await frame(page, "less")).title, "less (50 samples, 50.00%)");
    await page.click("text=Only my code");
    assert.equal((await frames(page, "less")).length, 2);
  },

  async "a menu switches between the metrics"(open) {
    const page = await open("heap.html");
    assert.equal((await frame(page, "keep")).title, "keep (3.00 MiB, 75.00%)");
    await page.selectOption("select", "alloc_objects");
    await reload(page);
    assert.equal((await frame(page, "keep")).title, "keep (10 alloc_objects, 10.00%)");
    assert.match(await page.textContent(".summary"), /^100 alloc_objects/);
  },

  async "a click on a frame shows its source"(open) {
    const page = await open("source.html");
    await click(page, "phase_b");
    assert.match(await page.textContent(".source"), /a_b_a\.c.*void phase_b/);
    assert.match(await page.textContent(".source .hottest"), /\d%/);
    await click(page, "__libc_start_main");
    assert.match(await page.textContent(".source"), /has no source for this function/);
  },

  async "a frame names the module that has most of it, and bottom-up begins with self"(open) {
    const page = await open("modules.html");
    await pointAt(page, "_start");
    assert.match(await page.textContent(".tooltip"), /your code · app$/);
    await page.click("text=Bottom-up");
    await pointAt(page, "work");
    assert.match(await page.textContent(".tooltip"), /^workSelf90.00%/);
  },

  async "the whole and its parts link to each other"(open) {
    const page = await open("suite.html");
    await page.click(".links >> text=helper");
    await page.waitForURL(/suite\.2-helper\.html/);
    await started(page);
    assert.equal(await page.title(), "helper");
    assert.equal(await page.getAttribute(".links a", "href"), "./suite.html");
  },

  async "an empty profile explains itself"(open) {
    const page = await open("empty.html");
    assert.match(await page.textContent("main"), /the profile has no samples/);
  },
});
