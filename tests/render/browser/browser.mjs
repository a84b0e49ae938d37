// One browser for all tests, which open pictures from the current folder. BROWSER is the path of
// Chromium or Firefox.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./launch.mjs";

export const { browser, isFirefox } = await launch(process.env.BROWSER);
after(() => browser.close());
const problems = [];
let visits = 0;

async function createPage(options) {
  const page = await browser.newPage(options);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on(
    "request",
    (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()),
  );
  return page;
}

const desktop = await createPage({ viewport: { width: 1000, height: 700 } });

/** The viewers start once they have unpacked their data. */
export async function started(page) {
  await page.waitForSelector(".viewer");
  return page;
}

export async function reload(page) {
  await page.reload();
  await started(page);
}

export async function goBack(page) {
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", () => resolve(), { once: true });
        history.back();
      }),
  );
}

function register(tests, getPage, skip) {
  for (const [name, run] of Object.entries(tests)) {
    test(name, { skip }, async () => {
      const page = await getPage();
      await run(async (file, rest = "", ready = started) => {
        // With only its fragment changed, a URL would not be loaded again.
        const query = rest.startsWith("?") ? "" : `?visit=${visits++}`;
        await page.goto(pathToFileURL(file).href + query + rest);
        await ready(page);
        return page;
      });
      assert.deepEqual(problems.splice(0), []);
    });
  }
}

/** Runs each of `tests` with a function that opens a file; none may cause an error or a request. */
export function inBrowser(tests) {
  register(tests, () => desktop);
}

const NO_EMULATION = isFirefox && "Playwright cannot have Firefox emulate a phone or a dark theme";

export function withThemes(tests) {
  const inLight = () => desktop.emulateMedia({ colorScheme: "light" }).then(() => desktop);
  register(tests, inLight, NO_EMULATION);
}

let phone;

export function onPhone(tests) {
  const options = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true };
  register(tests, () => (phone ??= createPage(options)), NO_EMULATION);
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

/** What the viewer says of a search. */
export async function search(page, text) {
  await page.fill("input[type=search]", text);
  return page.textContent(".matched");
}

/** The counts and the name in each row. */
export function table(page) {
  return page.$$eval(".functions tbody tr", (rows) =>
    rows.map((row) =>
      [...row.querySelectorAll("span, button")].map((cell) => cell.textContent).join(" "),
    ),
  );
}
