// For bench/gui.py. Times are the page's own, from the action to the frame that shows its outcome.

import { runScenario } from "./harness.mjs";

const ROUNDS = 7;

function timeChange(page, fragment) {
  return page.evaluate(async (next) => {
    const frame = () => new Promise(requestAnimationFrame);
    const start = performance.now();
    location.hash = next;
    await new Promise((done) => addEventListener("hashchange", done, { once: true }));
    do await frame();
    while (document.querySelector(".loading"));
    return performance.now() - start;
  }, fragment);
}

async function median(page, fragmentOf) {
  const times = [];
  for (let round = 1; round <= ROUNDS; round++)
    times.push(await timeChange(page, fragmentOf(round)));
  return times.sort((a, b) => a - b)[(ROUNDS - 1) / 2];
}

await runScenario({
  async measure(page, { result, seconds }) {
    // Most of the run, which is the slowest kind of range.
    const range = (round) => `${(round * seconds) / 62.5}:${((50 + round) * seconds) / 62.5}`;
    await page.locator(".app").waitFor();
    const found = { "first view": await timeChange(page, `result=${result}`) };
    // The server prepares for the later ones, and their median would hide that.
    found["first time filter, 80%"] = await timeChange(page, `result=${result}&time=${range(0.5)}`);
    for (const view of ["summary", "bottom-up", "top-down", "caller-callee", "flame"]) {
      const base = `result=${result}&view=${view}`;
      await timeChange(page, base);
      found[`${view}: time filter, 80%`] = await median(
        page,
        (round) => `${base}&time=${range(round)}`,
      );
      found[`${view}: time filter, 5%`] = await median(
        page,
        (round) => `${base}&time=${(round * seconds) / 20}:${((round + 1) * seconds) / 20}`,
      );
      found[`${view}: thread filter`] = await median(
        page,
        (round) => `${base}&thread=${1000 + round}&thread=1500`,
      );
    }
    const base = `result=${result}&view=flame`;
    await timeChange(page, base);
    found["timeline zoom"] = await median(page, (round) => `${base}&zoom=${range(round)}`);
    return found;
  },
});
