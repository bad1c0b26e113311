// The export menu, and speedscope's own page reading what it saved.

import { dragTimeline, routeOf, runScenario, showView } from "./harness.mjs";

const SPEEDSCOPE = new URL(
  "../../node_modules/speedscope/dist/release/index.html",
  import.meta.url,
);

/** The rows of its "Sandwich" table: total, self and name. */
async function readInSpeedscope(page, path) {
  await page.goto(SPEEDSCOPE.href);
  await page.locator("input[type=file]").setInputFiles(path);
  await page.getByText("Sandwich").click();
  const rows = page.locator("tr:has(td)");
  await rows.first().waitFor();
  return {
    title: await page.locator("body").innerText(),
    rows: await rows.evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent)),
    ),
  };
}

runScenario({
  async saveEveryFormat(page, { formats, directory }) {
    await showView(page, "Bottom-up");
    await dragTimeline(page, 0.2, 0.8, "Filter");
    const time = routeOf(page).get("time");
    const names = {};
    for (const format of formats) {
      await page.getByRole("button", { name: "Export", exact: true }).click();
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.locator(".menu-item", { has: page.getByText(format, { exact: true }) }).click(),
      ]);
      names[format] = download.suggestedFilename();
      await download.saveAs(`${directory}/${names[format]}`);
    }
    return {
      time,
      names,
      speedscope: await readInSpeedscope(page, `${directory}/${names.speedscope}`),
      folded: await readInSpeedscope(page, `${directory}/${names.folded}`),
    };
  },
});
