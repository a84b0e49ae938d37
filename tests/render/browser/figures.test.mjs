// The page against `flame top` and `flame collapse`, whose answers are in figures.json.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { frames, inBrowser, isFirefox, search, table } from "./browser.mjs";

const cases = JSON.parse(readFileSync("figures.json", "utf8"));
const count = (text) => Number(text.replaceAll(",", ""));
const sum = (stacks) => stacks.reduce((total, [, weight]) => total + weight, 0);

/** Every stack of the graph, however narrow, as folded text has it. */
const foldGraph = (page, hiddenTraits = 0) =>
  page
    .evaluate(
      `(async () => {
      const stacks = new Stacks(await unpack("stacks-0"));
      const folded = {};
      const path = [];
      walk(topDown(new StackSelection(stacks, undefined, ${hiddenTraits})).root, (frame) => {
        path.splice(frame.depth, Infinity, frame.style.name);
        if (frame.self) folded[path.slice(1).join(";")] = frame.self;
        return true;
      });
      return JSON.stringify(folded);
    })()`,
    )
    .then(JSON.parse);

function fold(stacks, isShown = () => true) {
  const folded = {};
  for (const [names, weight] of stacks) {
    const key = names.filter(isShown).join(";").replaceAll("_[k]", "");
    folded[key] = (folded[key] ?? 0) + weight;
  }
  return folded;
}

async function checkAgainstTop(page, top) {
  await page.click("text=Table");
  await page.$eval(".functions", (list) => list.scrollBy(0, 1));
  await page.waitForSelector(`tbody tr:nth-child(${Math.min(top.length, 500)})`);
  const rows = (await table(page)).map((row) => row.split(" ", 2).map(count));
  assert.deepEqual(rows, top.slice(0, 500));
  await page.click("text=Bottom-up");
  const drawn = await frames(page);
  const rootY = drawn.find(({ name }) => name === "all").y;
  const running = drawn.filter(({ y }) => y === rootY + 16);
  const selfs = running.map(({ title }) => count(/ \(([\d,]+) samples?, [^(]*$/.exec(title)[1]));
  const named = selfs.filter((_, i) => running[i].name !== "[small frames]");
  assert.ok(named.length > 0);
  assert.deepEqual(
    named,
    top.slice(0, named.length).map(([self]) => self),
  );
}

// Sums are the same in any browser, so the second one checks only one of these.
for (const { file, top, stacks } of cases.seeded.slice(0, isFirefox ? 1 : undefined)) {
  inBrowser({
    async [`${file} has the figures of top and collapse`](open) {
      const page = await open(file);
      await checkAgainstTop(page, top);
      assert.deepEqual(await foldGraph(page), fold(stacks));
      assert.deepEqual(
        await foldGraph(page, "TRAIT.kernel"),
        fold(stacks, (name) => !name.endsWith("_[k]")),
      );
      for (const pattern of ["^f1$", "f[2-5]+$|f7", "^f1.?$"]) {
        const matches = ([names]) =>
          names.some((name) => RegExp(pattern).test(name.replace("_[k]", "")));
        const share = (100 * sum(stacks.filter(matches))) / sum(stacks);
        assert.equal(
          await search(page, pattern),
          share ? `Matched: ${share.toFixed(2)}%` : "No match",
        );
      }
    },
  });
}

inBrowser({
  async "a recording of g++ has the figures of top and collapse"(open) {
    const page = await open(cases.compile.file);
    await checkAgainstTop(page, cases.compile.top);
    // Pictures tell apart some functions that share a name in folded text.
    const byDepth = (folded) => {
      const weights = [];
      for (const [stack, weight] of Object.entries(folded)) {
        const depth = stack.split(";").length;
        weights[depth] = (weights[depth] ?? 0) + weight;
      }
      return weights;
    };
    assert.deepEqual(byDepth(await foldGraph(page)), byDepth(fold(cases.compile.stacks)));
  },

  async "a profile too large for the file keeps its table, and says what else may be off"(open) {
    const { file, top, leaves, shareOfA } = cases.huge;
    const page = await open(file);
    await checkAgainstTop(page, top);
    assert.match(await page.textContent(".notice"), /^\d+\.\d+% of this is in frames too small/);
    assert.equal(await search(page, "^leaf$"), `Matched: ${leaves.toFixed(2)}%`);
    const [least, most] = (await search(page, "^a.")).match(/[\d.]+/g).map(Number);
    assert.ok(least < shareOfA && shareOfA < most && most < 100, `${least} to ${most}`);
  },
});

if (cases.waits) {
  inBrowser({
    async "waits count for the call that blocked, as in top"(open) {
      const page = await open("waits.html", "#view=table");
      const shares = await page.locator("tbody :is(b, button)").allTextContents();
      assert.deepEqual(shares.slice(0, 6), cases.waits.flat());
    },
  });
}
