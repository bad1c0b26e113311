// Choosing two results, and reading their difference.

import { readFile } from "node:fs/promises";
import { routeOf, runScenario, settled, showView } from "./harness.mjs";

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const texts = (page, rows) => page.locator(`.differences ${rows} > :first-child`).allTextContents();

async function press(page, name) {
  await button(page, name).click();
  await settled(page);
}

async function chooseRuns(page, ...ticks) {
  const dialog = page.getByRole("dialog");
  for (const box of await dialog.getByRole("checkbox").all()) await box.uncheck();
  for (const name of ticks) await dialog.getByRole("checkbox", { name }).check();
  await button(dialog, "Compare").click();
  await page.locator(".verdict, .incomparable").waitFor();
  await settled(page);
}

/** The place in the flame graph at a share of its width, in a row. */
async function spot(flames, share, depth) {
  return { x: share * (await flames.boundingBox()).width, y: depth * 20 + 2 };
}

function colourAt(canvas, { x, y }) {
  const [...channels] = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
  return `#${channels
    .slice(0, 3)
    .map((value) => value.toString(16).padStart(2, "0"))
    .join("")}`;
}

async function readTable(page) {
  const found = {
    rows: await page
      .locator(".differences tbody tr")
      .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))),
    marked: await texts(page, "tr:is(.slower, .faster)"),
    verdict: await page.locator(".verdict output").innerText(),
    totals: await page.locator(".verdict dl").textContent(),
    injected: await page.locator("main b").count(),
  };
  await page.getByLabel("Hide noise").check();
  await press(page, "Difference");
  await press(page, "Difference");
  found.narrowed = await texts(page, "tbody tr");
  await page.reload();
  await page.getByRole("treegrid").waitFor();
  found.reloaded = await texts(page, "tbody tr");
  await press(page, "Export");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("difference as CSV").click(),
  ]);
  return { ...found, exported: await readFile(await download.path(), "utf8") };
}

async function readFlames(page) {
  await showView(page, "Flame Graph");
  const flames = page.getByLabel("Flame graph", { exact: true });
  const found = { colours: [], expectedColours: [] };
  for (const [share, depth, name] of [
    [0.2, 3, "slower-3"],
    [0.55, 3, "faster-3"],
    [0.5, 1, "slower-2"],
  ]) {
    found.colours.push(await flames.evaluate(colourAt, await spot(flames, share, depth)));
    found.expectedColours.push(
      await flames.evaluate((at, key) => getComputedStyle(at).getPropertyValue(`--${key}`), name),
    );
  }
  await flames.hover({ position: await spot(flames, 0.2, 3) });
  found.tip = await page.getByRole("tooltip").innerText();
  found.hidden = await page.locator(".flame-foot button").innerText();
  await page.locator(".flame-foot button").click();
  await settled(page);
  await flames.click({ position: await spot(flames, 0.8, 3) });
  await page.getByLabel("Search functions").fill("blur");
  await settled(page);
  await flames.hover({ position: await spot(flames, 0.1, 3) });
  found.vanished = await page.locator(".readout").innerText();
  found.zoomedRoot = routeOf(page).get("root");
  found.matched = await page.locator(".toolbar output").innerText();
  return found;
}

runScenario({
  async fromResultToFlames(page) {
    await page
      .getByRole("navigation", { name: "Results" })
      .getByRole("link", { name: "after" })
      .click();
    await press(page, "Compare");
    await chooseRuns(page, "Baseline: before", "Candidate: after");
    const found = { ...(await readTable(page)), ...(await readFlames(page)) };
    await press(page, "Swap the sides");
    found.swappedTotals = await page.locator(".verdict dl").textContent();
    await press(page, "Compare…");
    await chooseRuns(page, "Baseline: before", "Candidate: heap");
    return { ...found, refusal: await page.locator(".incomparable [role=alert]").innerText() };
  },
});
