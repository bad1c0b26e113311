// The flame graph and the page that Sonde exports, opened as files.

import { runScenario } from "./harness.mjs";

/** The boxes of the first graph, each as its tooltip and its share of the graph's width. */
function boxesOf(page, selector = ".box") {
  return page
    .locator(".flame")
    .first()
    .evaluate((flame, wanted) => {
      const widthOf = (box) => box.querySelector("rect").getBoundingClientRect().width;
      const whole = widthOf(flame.querySelector(".box"));
      return [...flame.querySelectorAll(wanted)].map((box) => [
        box.querySelector("title").textContent,
        widthOf(box) / whole,
      ]);
    }, selector);
}

function textOf(page, selector) {
  return page.locator(selector).first().textContent();
}

function rowsOf(page, selector) {
  return page
    .locator(selector)
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** Hovers, zooms and walks with the keys, starting at the box of that function. */
async function explore(page, name) {
  const found = { boxes: await boxesOf(page), keys: [] };
  const box = page.locator(".box", { hasText: `${name} (` }).first();
  await box.locator("rect").hover();
  found.hovered = await textOf(page, ".details");
  await box.locator("text").click();
  found.zoomed = await boxesOf(page);
  await page.getByRole("button", { name: "Reset" }).first().click();
  found.reset = await boxesOf(page);
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Enter", "Backspace", "ArrowUp"]) {
    await page.keyboard.press(key);
    const [[title, share]] = await boxesOf(page, ".chosen");
    found.keys.push([title.replace(/ \(.*/, ""), share]);
  }
  return found;
}

async function search(page, searches) {
  const matched = {};
  for (const text of searches) {
    await page.keyboard.press("Escape");
    await page.keyboard.press("/");
    await page.keyboard.insertText(text);
    await page.keyboard.press("Enter");
    matched[text] = [await textOf(page, ".matched"), await boxesOf(page, ".chosen.match")];
  }
  return matched;
}

async function read(page) {
  const colourOf = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const backgrounds = [await colourOf()];
  await page.emulateMedia({ colorScheme: "dark" });
  backgrounds.push(await colourOf());
  await page.emulateMedia({ media: "print" });
  backgrounds.push(await colourOf());
  const printsTools = await page.locator(".flame-tools").first().isVisible();
  await page.emulateMedia({ media: "screen", colorScheme: "light" });
  return {
    backgrounds,
    printsTools,
    text: await page.locator("body").innerText(),
    scripts: await page.locator("script").count(),
    graphs: await page.locator(".flame.live .box:first-child title").allTextContents(),
    hotspots: await rowsOf(page, "#hotspots h2 + div tr"),
    waits: await rowsOf(page, "#waits tbody tr"),
    source: await rowsOf(page, "#source-1 tr.hot"),
  };
}

runScenario({
  async openEach(page, { files }) {
    const found = { requests: [] };
    const unscripted = await page.context().browser().newPage({ javaScriptEnabled: false });
    page.on("request", (request) => found.requests.push(request.url()));
    for (const { key, url, name, searches } of files) {
      await page.goto(url);
      found[key] = url.endsWith(".html") ? await read(page) : {};
      if (name) {
        await unscripted.goto(url);
        Object.assign(found[key], { still: await boxesOf(unscripted) }, await explore(page, name));
      }
      found[key].matched = await search(page, searches);
    }
    return found;
  },
});
