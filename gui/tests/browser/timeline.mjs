// Points at the timeline's lanes. tests/e2e/test_gui_timeline.py judges what it says.

import { runScenario, settled, showView } from "./harness.mjs";

async function tipAtStart(page, label) {
  const lane = await label.boundingBox();
  const graphs = await page.locator(".brush-surface").boundingBox();
  await page.mouse.move(graphs.x + 1, lane.y + lane.height / 2);
  await settled(page);
  return page.getByRole("tooltip").locator("> div").allInnerTexts();
}

await runScenario({
  async pointAndAsk(page) {
    await showView(page, "Bottom-up");
    const lanes = page.locator(".lane");
    const thread = await tipAtStart(page, lanes.filter({ hasText: "pool-" }).first());
    const task = await tipAtStart(page, lanes.filter({ hasText: "tasks" }).first());
    await page.getByRole("button", { name: "Wakers" }).click();
    await settled(page);
    return {
      legend: await page.locator(".timeline-legend > span").allInnerTexts(),
      thread,
      task,
      wakers: await page.locator(".frames > li").allInnerTexts(),
    };
  },
});
