// One Chromium for a file of tests, which open pictures from the current folder.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Runs each of `tests` with a function that opens a file; none may cause an error or a request. */
export async function inBrowser(tests) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
  const page = await browser.newPage({ viewport: { width: 1000, height: 700 } });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on(
    "request",
    (request) => request.url().startsWith("file:") || problems.push(request.url()),
  );
  const open = async (name, rest = "") => {
    await page.goto(pathToFileURL(name).href + rest);
    return page;
  };
  for (const [name, run] of Object.entries(tests)) {
    await test(name, async () => {
      await page.goto("about:blank");
      await page.emulateMedia({ colorScheme: "light" });
      await run(open);
      assert.deepEqual(problems.splice(0), []);
    });
  }
  await browser.close();
}

/** The frames that are elements, from left to right. */
export function frames(page, name) {
  const read = (groups) =>
    groups.map((group) => {
      const { x, y, width } = group.querySelector("rect").getBoundingClientRect();
      const [title, label] = ["title", "text"].map((tag) => group.querySelector(tag).textContent);
      const kind = group.getAttribute("class");
      return { name: title.slice(0, title.lastIndexOf(" (")), title, label, kind, x, y, width };
    });
  return page
    .$$eval("#frames g", read)
    .then((all) => all.filter((each) => !name || each.name === name).sort((a, b) => a.x - b.x));
}

export async function frame(page, name) {
  return (await frames(page, name))[0];
}

export async function pointAt(page, name) {
  const { x, y, width } = await frame(page, name);
  await page.mouse.move(x + width / 2, y + 8);
}

export async function click(page, name) {
  await pointAt(page, name);
  await page.mouse.down();
  await page.mouse.up();
}

export async function isZoomedTo(page, name) {
  return Math.abs((await frame(page, name)).width - (await frame(page, "all")).width) < 1;
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}
