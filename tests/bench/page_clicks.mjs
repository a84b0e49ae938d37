// Usage: BROWSER=/usr/bin/chromium node page_clicks.mjs PAGE ROUNDS
// Prints, as JSON, the milliseconds that each step took in each round. They are the main thread's
// CPU time, which other programs on the machine do not add to.
import { pathToFileURL } from "node:url";
import { launch } from "../render/browser/launch.mjs";

const [file, rounds] = process.argv.slice(2);
const { browser } = await launch(process.env.BROWSER);
const times = {};

for (let round = 0; round < Number(rounds); round++) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  await page.goto(pathToFileURL(file).href);
  await page.waitForFunction(() => document.querySelector(".viewer"));
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  };
  const measure = async (step, act) => {
    const before = await busy();
    await act();
    (times[step] ??= []).push((await busy()) - before);
  };
  const click = async (step, text = step) => {
    const target = page.getByText(text, { exact: true }).last();
    const box = (await target.isVisible()) && (await target.boundingBox());
    if (box) await measure(step, () => page.mouse.click(box.x + 5, box.y + 5));
  };
  const { x, y } = await page.$$eval("#frames rect", (rectangles) => {
    const boxes = rectangles.map((rectangle) => rectangle.getBoundingClientRect().toJSON());
    const { top } = document.querySelector("main").getBoundingClientRect();
    const narrower = boxes.filter((box) => box.width < innerWidth / 2 && box.y >= top);
    return narrower.sort((a, b) => b.width - a.width)[0];
  });
  await measure("zoom to a frame", () => page.mouse.click(x + 2, y + 5));
  for (const step of ["Reset zoom", "Table", "Sandwich", "Bottom-up", "Flame chart", "Flame graph"])
    await click(step);
  await click("Only my code");
  await page.focus("input[type=search]");
  await measure("search", () => page.keyboard.insertText("n_1.*7$|malloc"));
  await page.close();
}
console.log(JSON.stringify(times));
await browser.close();
