// Scenarios of running an analysis and managing results. tests/e2e/test_gui_running.py judges them.

import { routeOf, runScenario, settled } from "./harness.mjs";

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const field = (scope, name) => scope.getByLabel(name, { exact: true });
const modal = (page, name) => page.getByRole("dialog", { name });
const status = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();
const commandLine = (page) => page.locator(".command-line > code").innerText();
const output = (page) => page.getByRole("region", { name: "Output" });

/** ssh's notices may stand before it. */
async function printedPid(page) {
  const line = /^\d+$/m;
  return line.exec(await output(page).getByText(line).innerText())[0];
}

async function configure(page, fields = {}) {
  await button(page, "New analysis").click();
  for (const [label, text] of Object.entries(fields)) await field(page, label).fill(text);
}

function hasSamples(page) {
  const figure = page.locator(".figure", { hasText: "Samples" }).locator("dd");
  return figure.filter({ hasText: /^[1-9][\d,]{2}/ }).waitFor();
}

async function openedResult(page) {
  await page.getByRole("link", { name: "Bottom-up" }).waitFor();
  await settled(page);
  return routeOf(page).get("result");
}

async function hottest(page) {
  await openedResult(page);
  return page.locator(".summary tbody td").first().innerText();
}

async function listed(page) {
  return page.getByRole("navigation", { name: "Results" }).locator("li .title").allInnerTexts();
}

/** With the keyboard, as the last step of a dialog or a field's Browse button. */
async function browseTo(page, title, path) {
  await field(modal(page, title), "Path").fill(path);
  await modal(page, title).locator('[type="submit"]:enabled').waitFor();
  await page.keyboard.press("Enter");
  await modal(page, title).waitFor({ state: "detached" });
}

await runScenario({
  async overSsh(page, { host, program, passphrase }) {
    await configure(page);
    await page.getByRole("radio", { name: "SSH" }).check();
    const obstacle = await page.locator("#obstacle").innerText();
    const wasDisabled = await button(page, "Start").isDisabled();
    await field(page, "Host").fill(host);
    await field(page, "Upload it from this machine").check();
    await field(page, "Program").fill(program);
    await field(page, "sampling-interval").fill("2");
    const command = await commandLine(page);
    await button(page, "Start Paused").click();

    const question = await modal(page, "Trust this host?").innerText();
    await button(page, "Yes, connect").click();
    await modal(page, "Passphrase").waitFor();
    await page.reload();
    await modal(page, "Passphrase").locator("input").fill(passphrase);
    await page.keyboard.press("Enter");

    await status(page, "Paused");
    await printedPid(page);
    await button(page, "Resume").click();
    await hasSamples(page);
    await field(page, "Name of the next mark").fill("busy");
    await button(page, "Mark").click();
    await page.getByText("1 mark").waitFor();
    await page.reload();
    await page.getByText("1 mark").waitFor();
    const pid = await printedPid(page);
    await button(page, "Stop").click();
    return { obstacle, wasDisabled, command, question, pid, hottest: await hottest(page) };
  },

  async failThenCancel(page, { program }) {
    await configure(page, { Program: "./absent" });
    await button(page, "Start").click();
    await status(page, "Failed");
    const failure = await page.getByRole("alert").innerText();

    await button(page, "Options").click();
    await field(modal(page, "Options"), "Cancel").press("F8");
    await button(page, "Save").click();
    await button(page, "Back to the configuration").click();
    await field(page, "Program").fill(program);
    await button(page, "Start").click();
    await hasSamples(page);
    const pid = await printedPid(page);
    await page.keyboard.press("Alt+P");
    await status(page, "Paused");
    await page.keyboard.press("F8");
    await button(page, "Discard").click();
    await status(page, "Cancelled");
    return { failure, pid };
  },

  async attach(page, { pid }) {
    await configure(page);
    await page.getByRole("radio", { name: "Whole system" }).check();
    await page.locator(".good output").waitFor();
    const system = await page.locator("#obstacle").innerText();
    const wasDisabled = await button(page, "Start Paused").isDisabled();
    await page.getByRole("radio", { name: "Attach" }).check();
    await field(page, "Find a process").fill(`until_stopped ${pid}`);
    await page.getByRole("radio", { name: new RegExp(`^${pid} `) }).check();
    const command = await commandLine(page);
    await button(page, "Start").click();
    await hasSamples(page);
    await page.keyboard.press("Alt+S");
    return { system, wasDisabled, command, hottest: await hottest(page) };
  },

  async manage(page, { archive, remote, name }) {
    await button(page, "Options").click();
    await field(page, "Result name").fill("in@@");
    await field(page, "Result location").fill("kept");
    await button(page, "Save").click();

    await button(page, "Import…").click();
    await button(page, "Browse…").click();
    await browseTo(page, "Choose what to import", archive);
    await button(page, "Import").click();
    const first = await openedResult(page);
    await button(page, "Import…").click();
    await page.getByRole("radio", { name: "SSH" }).check();
    await field(page, "Host").fill(remote);
    await field(page, "File or directory").fill(archive);
    await page.keyboard.press("Enter");
    await status(page, "in01");

    await button(page, "Rename in01").click();
    await page.keyboard.type(name);
    await page.keyboard.press("Enter");
    await status(page, name);
    await modal(page, "Rename").waitFor({ state: "detached" });
    const renamed = await listed(page);
    await button(page, "Delete in00").click();
    await button(page, "Delete").click();
    await modal(page, "Delete").waitFor({ state: "detached" });
    return { first, renamed, left: await listed(page), hottest: await hottest(page) };
  },

  async mend(page, { result, symbols, stale }) {
    await button(page, "Open…").click();
    await browseTo(page, "Open a result", result);
    const before = await hottest(page);
    await button(page, "Locate binaries…").first().click();
    await button(page, `Remove ${stale}`).click();
    await button(page.getByRole("region", { name: "Binaries" }), "Locate…").click();
    await browseTo(page, "Locate binaries", symbols);
    await button(page, "Re-resolve").click();
    await modal(page, "Search directories").waitFor({ state: "detached" });
    return { before, after: await hottest(page) };
  },

  async strangersProject(page) {
    await page.evaluate(() => {
      location.hash = "page=configure&suggestion=--knob+stack-filter%3Dfalse";
    });
    const entries = await page.locator(".approval pre").innerText();
    const marked = await page.locator(".suggested label").innerText();
    await page.locator(".good output").waitFor();
    const ignored = await commandLine(page);
    await button(page, "Approve them").click();
    await page.locator(".approval").waitFor({ state: "detached" });
    await page.locator(".command-line", { hasText: "--knob" }).waitFor();
    const approved = await commandLine(page);
    await field(page, "Environment").fill("");
    await button(page, "Remove from sonde.ini").click();
    await button(page, "Remove from sonde.ini").waitFor({ state: "detached" });
    return { entries, marked, ignored, approved };
  },
});
