// Drives the real page in Chromium. tests/support/gui.py starts the server and runs a scenario.

import { chromium } from "playwright-core";

const FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];

/**
 * Runs the scenario that the command line names, as `scenario(page, facts)`, and prints what it
 * returns as JSON. Anything on the console is a failure, unless it matches `facts.tolerated`.
 */
export async function runScenario(scenarios) {
  const facts = JSON.parse(process.env.SONDE_FACTS);
  const browser = await chromium.launch({ executablePath: facts.chromium, args: FLAGS });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const complaints = [];
  page.setDefaultTimeout(facts.timeout_ms);
  page.on("pageerror", (error) => complaints.push(`${error.stack}`));
  page.on("console", (message) => {
    const isTolerated = facts.tolerated && new RegExp(facts.tolerated).test(message.text());
    if (["error", "warning"].includes(message.type()) && !isTolerated)
      complaints.push(message.text());
  });
  try {
    await page.goto(facts.url);
    const found = await scenarios[process.argv[2]](page, facts);
    if (complaints.length) throw new Error("the console is not clean");
    console.log(JSON.stringify(found ?? null));
  } catch (error) {
    console.error(error, complaints, page.url(), await page.locator("body").innerText());
    process.exitCode = 1;
  } finally {
    await browser.close();
  }
}

/** Until every pane shows the reply to its latest question. */
export async function settled(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await page.locator(".loading").first().waitFor({ state: "detached" });
}

export async function showView(page, title) {
  await page.getByRole("link", { name: title }).click();
  await settled(page);
}

/** Drags over a share of the timeline, and presses "Filter" or "Zoom". */
export async function dragTimeline(page, from, to, button) {
  const box = await page.locator(".brush-surface").boundingBox();
  await page.mouse.move(box.x + from * box.width, box.y + 30);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + 30, { steps: 3 });
  await page.mouse.up();
  await page.locator(".brush-actions").getByRole("button", { name: button }).click();
  await settled(page);
}

/** Each row of a grid as its name and its cost. */
export function gridRows(grid) {
  return grid
    .locator("tr[aria-level]")
    .evaluateAll((rows) =>
      rows.map((row) => [row.cells[0].textContent, row.querySelector(".cost > span").textContent]),
    );
}

/** The source lines or instructions that are highlighted. */
export function chosenLines(page, title) {
  return page.getByRole("listbox", { name: title }).getByRole("option", { selected: true });
}

export function routeOf(page) {
  return new URLSearchParams(new URL(page.url()).hash.slice(1));
}
