// Reads what each viewpoint shows. tests/e2e/test_gui_viewpoints.py judges it.

import { chosenLines, routeOf, runScenario, settled, showView } from "./harness.mjs";

/** Each row as its cells' texts by their columns' titles; the first column is "name". */
function tableRows(table) {
  return table.evaluate((element) => {
    const titles = [...element.tHead.rows[0].cells].map((cell, index) =>
      index ? (cell.querySelector(".name") ?? cell).firstChild.textContent : "name",
    );
    const textOf = (cell) => (cell.querySelector(".cost > span") ?? cell).textContent;
    return [...element.tBodies[0].rows].map((row) => ({
      ...Object.fromEntries([...row.cells].map((cell, index) => [titles[index], textOf(cell)])),
      flagged: [...row.querySelectorAll(".flagged")].map(
        (cell) => titles[cell.closest("td").cellIndex],
      ),
    }));
  });
}

const table = (page, name) => tableRows(page.getByRole("table", { name, exact: true }));
const grid = (page) => tableRows(page.getByRole("treegrid"));
const offered = (page) => page.getByLabel("Viewpoint").locator("option").allInnerTexts();

async function choose(page, label, value) {
  await page.getByLabel(label, { exact: true }).selectOption(value);
  await settled(page);
}

async function press(page, name) {
  await page.getByRole("button", { name }).first().click();
  await settled(page);
}

async function arrival(page) {
  await page.locator(".summary").waitFor();
  await settled(page);
  const figures = await page
    .locator(".figure")
    .evaluateAll((all) =>
      all.map((figure) => [figure.firstChild.textContent, figure.lastChild.firstChild.textContent]),
    );
  return {
    viewpoint: await page.getByLabel("Viewpoint").inputValue(),
    offered: await offered(page),
    figures: Object.fromEntries(figures),
    findings: await page.locator(".findings li > * > span").allInnerTexts(),
  };
}

async function open(page, result) {
  await page.evaluate((path) => {
    location.hash = new URLSearchParams({ result: path });
  }, result);
  await page.getByRole("heading", { name: result.replace(/.*\//, ""), exact: true }).waitFor();
  return arrival(page);
}

async function startRun(page, analysis, [program, argument], prepare) {
  await press(page, "New analysis");
  await page.getByLabel("Program", { exact: true }).fill(program);
  await page.getByLabel("Arguments").fill(argument);
  await page.locator(`.analysis input[value="${analysis}"]`).check();
  const found = {
    knobs: await page.locator(".knob label").allInnerTexts(),
    ...(await prepare?.()),
  };
  found.command = await page.locator(".command-line > code").innerText();
  await page.getByRole("button", { name: "Start", exact: true }).click();
  return { ...found, ...(await arrival(page)), result: routeOf(page).get("result") };
}

async function exploration(page, result) {
  const found = await open(page, result);
  const section = page.getByRole("region", { name: "Exploration" });
  found.metrics = await section
    .locator("> .metrics > div")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
  found.slots = await section
    .locator("> .stacked-bar > li")
    .evaluateAll((parts) => parts.map((part) => [part.title, part.getBoundingClientRect().width]));
  await showView(page, "Bottom-up");
  found.rows = await grid(page);
  return found;
}

async function hardwareEvents(page, result) {
  await open(page, result);
  await choose(page, "Viewpoint", "hardware-events");
  const found = { events: await table(page, "Events") };
  found.line = await hotLine(page);
  await showView(page, "Bottom-up");
  found.rows = await grid(page);
  found.notes = await page.locator("th small").allInnerTexts();
  await press(page, "CPI");
  found.byCpi = await grid(page);
  await press(page, "CPI");
  await page.reload();
  await page.getByRole("treegrid").waitFor();
  await settled(page);
  found.byCpiAscending = await grid(page);
  await choose(page, "Weight", "instructions");
  found.byInstructions = await grid(page);
  return found;
}

async function hotLine(page) {
  await showView(page, "Source");
  const line = chosenLines(page, "Source");
  const titles = page
    .getByRole("listbox", { name: "Source" })
    .locator(".pane-title .line-figures > *");
  const [names, texts] = [
    await titles.allInnerTexts(),
    await line.locator(".line-figures > *").allInnerTexts(),
  ];
  return {
    text: await line.locator("code").textContent(),
    self: await line.locator(".self").innerText(),
    ...Object.fromEntries(names.map((name, index) => [name, texts[index]])),
  };
}

/** How many pixels of a column of the top box have each state's colour. */
function stateThickness(canvas) {
  const { data } = canvas.getContext("2d").getImageData(canvas.width / 2, 0, 1, 19);
  const pixels = Array.from({ length: 19 }, (_, row) => data.slice(4 * row, 4 * row + 3));
  const countOf = (state) => {
    const parts = getComputedStyle(canvas).getPropertyValue(`--${state}`).match(/\w\w/g);
    const isNear = (pixel) =>
      parts.every((part, at) => Math.abs(Number.parseInt(part, 16) - pixel[at]) < 6);
    return [state, pixels.filter(isNear).length];
  };
  return Object.fromEntries(["running", "preempted", "waiting"].map(countOf));
}

await runScenario({
  async madeUp(page, { explored, counted }) {
    const found = { explored: {} };
    for (const [family, result] of Object.entries(explored))
      found.explored[family] = await exploration(page, result);
    found.counted = await hardwareEvents(page, counted);
    return found;
  },

  async events(page, { program, pages }) {
    const found = await startRun(page, "events", [program, pages], async () => {
      const obstacle = await page.locator("#obstacle").innerText();
      await page.getByLabel("Find an event").fill("faults");
      for (const name of [/^page-faults/, /^minor-faults/])
        await page.getByRole("checkbox", { name }).check();
      await page.locator('.analysis input[value="general-exploration"]').check();
      await page.locator(".controls.good").waitFor();
      const refusal = await page.locator("#obstacle").innerText();
      await page.locator('.analysis input[value="events"]').check();
      return { obstacle, refusal };
    });
    found.events = await table(page, "Events");
    found.line = await hotLine(page);
    await showView(page, "Bottom-up");
    found.rows = await grid(page);
    await choose(page, "Viewpoint", "hotspots");
    found.hotspots = await grid(page);
    found.address = routeOf(page).get("viewpoint");
    return found;
  },

  async threading(page, { program }) {
    const found = await startRun(page, "threading", [program, "lock"]);
    found.waits = await table(page, "Top waits");
    found.concurrency = await page.locator(".histogram span").allInnerTexts();
    await page.getByRole("link", { name: "table_lock" }).click();
    found.evidence = await page.locator('tr[aria-selected="true"] > :first-child').innerText();
    await open(page, found.result);
    await showView(page, "Bottom-up");
    for (const grouping of ["thread", "wait-kind", "wait-object", "function"]) {
      await choose(page, "Grouping", grouping);
      found[grouping] = await grid(page);
    }
    await page.locator("tr[aria-level]").first().click();
    await settled(page);
    found.stack = await page.locator(".frames li").allInnerTexts();
    await showView(page, "Flame Graph");
    const flames = page.getByLabel("Flame graph", { exact: true });
    await flames.hover({ position: { x: 200, y: 8 } });
    found.readout = await page.locator(".readout > *").allInnerTexts();
    found.thickness = await flames.evaluate(stateThickness);
    await choose(page, "Viewpoint", "hotspots");
    await showView(page, "Bottom-up");
    found.hotspots = await grid(page);
    return found;
  },

  async tasks(page, { task }) {
    const found = await arrival(page);
    await choose(page, "Viewpoint", "tasks");
    found.tasks = await table(page, "Tasks");
    await showView(page, "Bottom-up");
    found.groups = await grid(page);
    await page.goBack();
    await page
      .getByRole("table", { name: "Tasks" })
      .getByRole("button", { name: task, exact: true })
      .click();
    await page.getByRole("treegrid").waitFor();
    await settled(page);
    found.filtered = await grid(page);
    found.filter = await page.locator(".filter-bar .active").innerText();
    return found;
  },
});
