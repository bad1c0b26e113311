import {
  chosenLines,
  dragTimeline,
  gridRows,
  routeOf,
  runScenario,
  settled,
  showView,
} from "./harness.mjs";

const grid = (page, name) => page.getByRole("treegrid", name && { name, exact: true }).first();
const row = (page, name) =>
  page
    .locator("tr[aria-level]")
    .filter({ has: page.getByRole("gridcell", { name }) })
    .first();

async function chosenSource(page) {
  await chosenLines(page, "Source").first().waitFor();
  await settled(page);
  const line = chosenLines(page, "Source");
  return {
    text: await line.locator("code").innerText(),
    self: await line.locator(".self").innerText(),
  };
}

await runScenario({
  async everyView(page) {
    const found = {};
    await page.getByRole("table", { name: "Top hotspots" }).waitFor();
    found.figures = await page.locator(".figure dd").allInnerTexts();
    await showView(page, "Bottom-up");
    for (const grouping of ["module", "thread", "process", "source", "function"]) {
      await page.getByLabel("Grouping").selectOption(grouping);
      await settled(page);
      found[grouping] = await gridRows(grid(page));
    }
    await page.getByLabel("Viewpoint").selectOption("hardware-events");
    await settled(page);
    found.counts = await gridRows(grid(page));
    await page.goBack();

    await showView(page, "Top-down Tree");
    await row(page, "heavy").click();
    await settled(page);
    found.topDown = await gridRows(grid(page));
    found.stack = await page.locator(".frames li").allInnerTexts();

    await showView(page, "Caller/Callee");
    await row(page, "run_rounds").click();
    await settled(page);
    found.callers = await gridRows(grid(page, "Callers"));
    found.callees = await gridRows(grid(page, "Callees"));

    await showView(page, "Flame Graph");
    await page.getByLabel("Search functions").fill("LIGHT");
    await settled(page);
    found.matched = await page.locator("output").innerText();
    await page.getByLabel("Invert").check();
    await settled(page);
    const flames = page.getByLabel("Flame graph", { exact: true });
    const position = { x: (await flames.boundingBox()).width / 2, y: 30 };
    await flames.click({ position });
    await settled(page);
    found.zoomed = await page.locator(".readout .name").innerText();
    await flames.dblclick({ position });
    found.line = await chosenSource(page);
    found.linked = await chosenLines(page, "Assembly").count();
    return found;
  },

  async filterByTime(page) {
    await showView(page, "Bottom-up");
    const whole = await gridRows(grid(page));
    await dragTimeline(page, 0.2, 0.9, "Zoom");
    const zoomed = await gridRows(grid(page));
    await dragTimeline(page, 0.1, 0.8, "Filter");
    await page.reload();
    await row(page, "heavy").waitFor();
    const [time, filtered] = [routeOf(page).get("time"), await gridRows(grid(page))];
    await page.getByRole("button", { name: "Export" }).click();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "hotspots as CSV" }).click(),
    ]);
    const exported = (await (await download.createReadStream()).toArray()).join("");
    await row(page, "heavy").dblclick();
    const line = await chosenSource(page);
    await page.goBack();
    await page.goBack();
    await settled(page);
    return {
      whole,
      zoomed,
      time,
      filtered,
      exported,
      line,
      afterBack: await gridRows(grid(page)),
      url: page.url(),
    };
  },

  async twoThreads(page, { tids }) {
    await page.getByRole("button", { name: /^thread All/i }).click();
    const offered = await page
      .getByRole("checkbox")
      .first()
      .waitFor()
      .then(() => page.getByRole("checkbox").count());
    for (const tid of tids) {
      await page.getByLabel("Find a thread").fill(`${tid}`);
      await page.getByRole("checkbox", { name: `${tid}` }).check();
    }
    await page.keyboard.press("Escape");
    await settled(page);
    await page.getByRole("table", { name: "Top hotspots" }).getByRole("button").first().click();
    const line = await chosenSource(page);
    return { offered, line, lanes: await page.locator('.lane[aria-pressed="true"]').count() };
  },

  async longList(page) {
    await showView(page, "Caller/Callee");
    const rows = grid(page).locator("tr[aria-level]");
    const first = await rows.count();
    const nameWidth = (await rows.first().getByRole("gridcell").first().boundingBox()).width;
    await rows.first().press("End");
    await page.mouse.move(400, 400);
    await page.mouse.wheel(0, 5000);
    await rows.nth(first).waitFor();
    return { first, nameWidth };
  },

  async keyboardAlone(page) {
    const tabTo = async (selector) => {
      await settled(page);
      for (let presses = 0; presses < 200; presses++) {
        await page.keyboard.press("Tab");
        if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector))
          return;
      }
      throw new Error(`Tab never reaches ${selector}`);
    };
    await page.locator(".tabs").waitFor();
    await tabTo('a[href*="bottom-up"]');
    await page.keyboard.press("Enter");
    await tabTo("tr[aria-level]");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowRight");
    await row(page, "run_rounds").waitFor();
    await page.keyboard.press("Enter");
    const line = await chosenSource(page);
    await tabTo(".brush-surface");
    await page.keyboard.press("+");
    await settled(page);
    await page.keyboard.press("Enter");
    const overflows = await page.evaluate(
      () =>
        document.documentElement.scrollWidth > innerWidth ||
        document.documentElement.scrollHeight > innerHeight,
    );
    return { line, time: routeOf(page).get("time"), overflows };
  },

  async hostileNames(page) {
    const texts = [];
    for (const view of ["Summary", "Bottom-up", "Caller/Callee", "Flame Graph", "Source"]) {
      await showView(page, view);
      texts.push(await page.locator("main").innerText());
    }
    return { texts, injected: await page.locator("main img, main script, main u").count() };
  },

  async missingSource(page) {
    await showView(page, "Source");
    const concern = page.getByRole("region", { name: "Source pane" }).locator(".concern");
    return {
      concern: await concern.innerText(),
      instructions: await chosenLines(page, "Assembly").count(),
    };
  },
});
