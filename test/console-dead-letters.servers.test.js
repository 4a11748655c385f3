import fs from "node:fs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { describeCauses } from "../apps/cli/src/terminal/advice.ts";
import { tools } from "../infra/tools.js";
import { launchBrowser } from "./support/browser.js";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { describeWithServers, freshQueueName, redisUrl } from "./support/servers.js";
import { heldTicketsCsv, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const LONG_VALUE = "long".repeat(100);

/** 200 bad statuses and 100 bad ids, mixed, which is more problems than a quarantine record lists. */
function mixedCsv(first) {
  const rows = range(first, 300).map((id) => ((id - first) % 3 === 2 ? "x,open\n" : `${id},held\n`));
  return `id,status\n${rows.join("")}`;
}

/** Quarantines the files, and then deletes `gone.csv`. */
async function quarantined(files, config) {
  const project = workspace({ ...ticketsProject(config), "in/gone.csv": mixedCsv(1000), ...files });
  await project.headrace("run");
  fs.rmSync(`${project.folder}/in/gone.csv`);
  return project;
}

test("without a queue, a replay gives its failures and publishes, counts are true, and an ignore is undone", async () => {
  const project = await quarantined({ "in/mixed.csv": mixedCsv(0) });
  const { api } = await startConsole(project, ["--no-queue"]);
  const listed = async () => (await api("/dead-letters?fresh=true")).items;
  const { "gone.csv": gone, "mixed.csv": mixed } = Object.fromEntries((await listed()).map(({ key, id }) => [key, id]));

  const { causes, newest_counts } = await api(`/dead-letters/${mixed}`);
  expect(causes).toMatchObject([200, 100].map((count) => ({ count, at_least: false })));
  expect(newest_counts.quarantined).toBe(300);
  const partial = (await api(`/dead-letters/${gone}`)).causes;
  expect(describeCauses(partial).join()).toMatch(/At least 67 ×[^]*At least 33 ×/);

  expect((await api(`/dead-letters/${gone}/replay`)).obstacle.code).toBe("gone");
  project.write({ "tickets.yaml": ticketsContract({ statuses: ["open"] }) });
  expect((await api(`/dead-letters/${mixed}/replay`)).obstacle.message).toContain("Set `revision: 1`");
  project.write({ "tickets.yaml": ticketsContract() });

  const { outcomes, failures } = await api("/dead-letters/replay", { ids: [gone, mixed], max_bad: "5" });
  expect(outcomes).toEqual({ failed: 1, quarantined: 1 });
  expect(new Set(failures.map(({ code }) => code))).toEqual(new Set(["gone", "too_many_bad_records"]));

  const { stderr } = await project.headrace("dlq", "ignore", "--all", "--no-queue");
  expect(await listed()).toEqual([]);
  await project.headrace(.../To undo this: headrace (.*)/.exec(stderr)[1].split(" "));
  expect(await listed()).toHaveLength(2);

  project.write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "held"] }) });
  expect(await api("/dead-letters/replay", { ids: [mixed], max_bad: "100" })).toMatchObject({
    outcomes: { loaded: 1 },
    failures: [],
    warnings: [],
  });
  expect((await api("/datasets/tickets/tables?fresh=true")).tables).toContainEqual(
    expect.objectContaining({ rows: 200 }),
  );
});

describeWithServers("dead letters in a browser, with a queue", () => {
  // Installing Chromium may take longer than a test's timeout.
  beforeAll(() => void tools.chromium(), 900_000);

  test("the pages follow the contract, the workers and a pause, and show values as they came", async () => {
    const statuses = ["o   k", "open\u00a0x", LONG_VALUE];
    const files = {
      "in/held.csv": heldTicketsCsv([1]),
      "in/two  spaces.csv": ticketsCsv([0, 1, 2], (id) => statuses[id]),
    };
    const project = await quarantined(files, { queue: { url: redisUrl, name: freshQueueName() } });
    const [{ link, url, api }, browser] = await Promise.all([startConsole(project), launchBrowser()]);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    const see = (phrase) => page.getByText(phrase).first().waitFor();
    const follow = (name) => page.getByRole("link", { name }).first().click();
    const press = (name) => page.getByRole("button", { name }).first().click();
    const comeBack = () => page.evaluate(() => dispatchEvent(new Event("focus")));
    const notice = (tone, hasText) => page.locator(`.toast.${tone}`, { hasText });
    async function confirm(label, budget) {
      await press(label);
      if (budget) await page.getByLabel("Bad records to allow").fill(budget);
      await page.getByRole("dialog").locator("[type=submit]").click();
    }

    await page.goto(`${link.slice(0, -5)}…`);
    await see("That token was refused");
    await page.getByLabel("Token").fill(link);
    await press("Open the console");
    await follow(/^Dead letters/);

    await confirm("Ignore all 3");
    await see("No dead letters");
    await press("Undo");
    await follow("held.csv");
    await see(`${project.folder}/tickets.yaml`);
    await see("The same revision");
    project.write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "held"] }) });
    await comeBack();
    await see("The file fits revision 1");

    // Only held.csv loads: one file is gone, and the budget is too small for the other.
    await follow(/^Dead letters/);
    await confirm("Replay all 3", "2");
    await notice("plain", "Waiting for the workers").waitFor();
    project.start("work");
    const failure = await notice("bad", "2 of 3 files did not load").innerText();
    expect(failure).toMatch(/gone\.csv: The file was deleted.* Deliver it again/);
    expect(failure).toMatch(/two {2}spaces\.csv: 3 of 3 records are bad, and max_bad allows 2\..* larger budget/);

    await follow("two spaces.csv");
    await page.getByRole("button", { name: "Download record" }).waitFor();
    await confirm("Replay", "3");
    await follow("Audit rows (3)");
    await press("Show all 400 characters");
    expect(await page.locator("td > .cell-value").allInnerTexts()).toEqual(statuses);
    expect(await page.locator("td > .cell-value .space").allTextContents()).toEqual(["   ", "\u00a0"]);

    await page.goto(`${url}datasets/tickets/try`);
    const choose = (name) =>
      page.locator("[type=file]").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(ticketsCsv([1])) });
    await choose("_a.csv");
    await press("Try it");
    await see("Unmatched");
    await choose("a.csv");
    await page.getByText("Unmatched").waitFor({ state: "detached" });
    await api("/datasets/tickets/pause", {});
    await comeBack();
    await page.getByRole("button", { name: "Resume" }).waitFor();
  });
});
