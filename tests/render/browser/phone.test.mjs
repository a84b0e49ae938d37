import assert from "node:assert/strict";
import { frame, isZoomedTo, onPhone } from "./browser.mjs";

async function tap(page, name) {
  const { x, y, width } = await frame(page, name);
  await page.touchscreen.tap(x + width / 2, y + 10);
}

async function checkTaps(page) {
  assert.equal(await page.evaluate(() => innerWidth), 390);
  assert.equal((await frame(page, "all")).y - (await frame(page, "main")).y, 24);
  await tap(page, "parse");
  await page.waitForSelector(".tooltip:visible");
  assert.match(await page.textContent(".tooltip:visible"), /^parseTotal30.00%300 samples/);
  assert.ok(!(await isZoomedTo(page, "parse")));
  await tap(page, "parse");
  await page.waitForURL(/zoom=/);
  assert.ok(await isZoomedTo(page, "parse"));
}

onPhone({
  async "the SVG is at full size, a tap shows a frame's figures, and a second zooms"(open) {
    await checkTaps(await open("small.svg"));
  },

  async "so it is on the page"(open) {
    await checkTaps(await open("small.html"));
  },

  async "tables have room for names"(open) {
    for (const file of ["source.html", "compared.html"]) {
      const page = await open(file, "#view=table");
      assert.ok((await page.locator(".by-name").boundingBox()).width > 150, file);
    }
  },

  async "a swipe over the timeline that turns into scrolling selects nothing"(open) {
    const page = await open("threads.html");
    const { x, y } = await page.locator(".strips").boundingBox();
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", { x: x + 20, y: y + 5 });
    await touch("touchMove", { x: x + 80, y: y + 5 });
    await page.waitForSelector(".selection", { state: "visible" });
    await touch("touchCancel");
    await page.waitForSelector(".selection", { state: "hidden" });
  },
});
