import assert from "node:assert/strict";
import { inBrowser } from "../render/browser/browser.mjs";

const COMMITS = "https://github.localhost/octo/widget/commit/";

await inBrowser({
  async "a step links its commit"(open) {
    const finding = (await open("trend.html")).locator(".findings li").first();
    assert.match(await finding.innerText(), /^Step at a96eeee total .*<\/script>parse went from/);
    assert.equal(await finding.locator("a").getAttribute("href"), COMMITS + "a96".padEnd(40, "e"));
  },

  async "a dot of the last commits tells its run, and links it"(open) {
    const page = await open("trend.html");
    await page.getByRole("button", { name: "Last 100 commits" }).click();
    await page.getByRole("searchbox").fill("EMIT");
    const chart = page.locator(".chart:visible");
    assert.equal(await chart.count(), 1);
    await chart.hover();
    const [, commit] = (await page.locator(".run").innerText()).match(/^[\d,]+ samples at (\w+)/);
    const link = await page.locator("a:has(.pointed)").getAttribute("href");
    assert.equal(link, COMMITS + commit.padEnd(40, "e"));
  },
});
