import assert from "node:assert/strict";
import { click, frame, frames, inBrowser, isZoomedTo } from "./browser.mjs";

const table = (page) =>
  page.$$eval("tbody tr", (rows) =>
    rows.map((row) =>
      [...row.querySelectorAll("span, button")].map((cell) => cell.textContent).join(" "),
    ),
  );

async function dragOverTimeline(page, from, to) {
  const { x, y, width } = await page.locator(".strips").boundingBox();
  await page.mouse.move(x + width * from, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 5);
  await page.mouse.up();
}

await inBrowser({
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
    await page.reload();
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
      "300 +200 300 +200 a",
      "0 0 300 +150 main",
      "0 -50 0 -50 gone",
    ]);
  },

  async "an empty profile explains itself"(open) {
    const page = await open("empty.html");
    assert.match(await page.textContent("main"), /the profile has no samples/);
  },
});
