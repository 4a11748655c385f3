// The console in Chromium, with a queue. The steps share one browser and one fleet, and follow on from each other.
import fs from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { tools } from "../infra/tools.js";
import { startConsole } from "./support/console.js";
import { openConsolePage } from "./support/console-page.js";
import { workspace } from "./support/headrace.js";
import { describeWithServers, privateRedis } from "./support/servers.js";
import { heldTicketsCsv, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";
import { PROXY_HOST, startTlsProxy } from "./support/tls-proxy.js";

const MARKUP_KEY = `"><img src=x onerror=alert(1)>  #&%41.csv`;
const MARKUP_VALUE = "<script>alert(2)</script><img src=x>";
const BAD_STATUSES = [`${MARKUP_VALUE}\u202e`, "o   k", "open\u00a0x", "long".repeat(100)];

/** Leaves one file loaded and three dead letters, of which `gone.csv` is deleted. The `daily` feed has had no file. */
async function startFleet() {
  const redis = await privateRedis();
  const datasets = [
    { contract: "tickets.yaml", input: "in" },
    { contract: "daily.yaml", input: "daily", expect: { each: "day", by: "07:00 UTC" } },
  ];
  const project = workspace({
    ...ticketsProject({ datasets, queue: { url: redis.url } }),
    "daily.yaml": ticketsContract({ dataset: "daily", path: "{day}.csv" }),
    "daily/.keep": "",
    "in/good.csv": ticketsCsv([1]),
    "in/held.csv": "id,status\n2,open\n3,held\n",
    "in/gone.csv": heldTicketsCsv([4]),
    [`in/${MARKUP_KEY}`]: ticketsCsv([0, 1, 2, 3], (id) => BAD_STATUSES[id]),
  });
  await project.headrace("produce");
  const worker = project.start("work");
  const server = await startConsole(project, ["--allow-host", PROXY_HOST]);
  const readStatus = async () => (await server.api("/status?fresh=true")).datasets[0];
  await expect
    .poll(readStatus, { interval: 500, timeout: 60_000 })
    .toMatchObject({ backlog: 0, queued: 0, dead_letters: 3 });
  fs.rmSync(`${project.folder}/in/gone.csv`);
  return { ...server, project, redis, worker };
}

async function signIn({ page, url, link, see, press }) {
  await page.goto(`${link.slice(0, -5)}…`);
  await see("That token was refused");
  await page.getByLabel("Token").fill("wrong");
  await Promise.all([page.waitForResponse((response) => response.status() === 401), press("Open the console")]);
  await page.getByLabel("Token").waitFor();
  await page.goto(link);
  await see("Needs attention");
  expect(page.url()).toBe(url);
}

async function ignoreAndUndo({ page, api, see, follow, press, confirm, comeBack }) {
  await follow("Too many bad records: 3 files");
  await confirm("Ignore all 3");
  await see("No dead letters");
  await page.locator(".notice.good", { hasText: "Ignored 3 files." }).waitFor();
  await press("Undo");
  await follow("gone.csv");
  await follow("History");
  await see("Quarantined");

  // An open history follows a change that is made elsewhere.
  const [{ id }] = (await api("/history?name=gone.csv")).deliveries;
  await api("/dead-letters/ignore", { ids: [id] });
  await comeBack();
  await confirm("Undo ignore");
  await page.getByRole("link", { name: "Open the dead letter" }).waitFor();
}

async function followTheContract({ page, project, see, follow, download, comeBack }) {
  await follow(/^Dead letters/);
  await follow("held.csv");
  expect(await page.locator(".source-line").textContent()).toBe("33,held");
  expect(await page.locator(".source-line mark").textContent()).toBe("held");
  for (const phrase of ["enum: [open, closed, held]", `${project.folder}/tickets.yaml`, "The same revision"])
    await see(phrase);
  expect(JSON.parse((await download("Download record")).text).problems).toMatchObject([{ line: 3, raw: "3,held" }]);
  project.write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "closed", "held"] }) });
  await comeBack();
  await see("The file fits revision 1");
}

/** Only `held.csv` loads at first: one file is gone, and the budget is too small for the other. */
async function replay({ page, worker, see, seeAsText, follow, confirm }) {
  await follow(/^Dead letters/);
  await seeAsText(MARKUP_KEY);
  worker.child.kill("SIGSTOP");
  await confirm("Replay all 3", "2");
  await page.locator(".notice.plain", { hasText: "Waiting for the workers" }).waitFor();
  worker.child.kill("SIGCONT");
  const failure = await page.locator(".notice.bad", { hasText: "2 of 3 files did not load" }).innerText();
  expect(failure).toMatch(/gone\.csv: The file was deleted.* Deliver it again/);
  expect(failure).toMatch(/> {2}#&%41\.csv: 4 of 4 records are bad, and max_bad allows 2\..* larger budget/);

  await follow(MARKUP_KEY);
  expect(await page.locator("mark").first().textContent()).toBe(`${MARKUP_VALUE}\\u202e`);
  await seeAsText(MARKUP_KEY);
  await confirm("Replay", "4");
  await see("Loaded 0 records under revision 1");
  await see("Refused under revision 0");
}

async function readTheLoad({ page, seeAsText, follow, press, download }) {
  await follow("Audit rows (4)");
  await press("Show all 400 characters");
  await seeAsText(MARKUP_VALUE);
  expect((await page.locator("td > .cell-value").allInnerTexts()).slice(1)).toEqual(BAD_STATUSES.slice(1));
  expect(await page.locator("td > .cell-value .space").allTextContents()).toEqual(["   ", "\u00a0"]);
  expect(await download("Download rejects")).toEqual({
    name: expect.stringMatching(/^tickets-\w{12}-v1-rejects\.csv$/),
    text: expect.stringContaining(`0,${MARKUP_VALUE}`),
  });
  await follow("Manifest");
  await seeAsText("onerror=alert(1)>  #&%41.csv");
}

async function pageAndSearch({ page, url, api, see, seeAsText, follow, expectInView }) {
  await api("/loads?fresh=true");
  // Turning a page goes back to the top of the list.
  const viewport = page.viewportSize();
  await page.setViewportSize({ ...viewport, height: 200 });
  await page.goto(`${url}loads?offset=1`);
  await follow("Previous");
  await see("1–3 of 3");
  await expect
    .poll(() => page.evaluate(() => document.querySelector("table").getBoundingClientRect().top))
    .toBeGreaterThan(0);
  await page.setViewportSize(viewport);
  expect(await page.locator("td .badge").allTextContents()).toEqual(["Current", "Current", "Current"]);
  await expectInView("td .badge");

  await page.getByRole("searchbox").fill("<img");
  await page.keyboard.press("Enter");
  await see("1–1 of 1");
  await seeAsText(MARKUP_KEY);
}

async function tryFiles({ page, see, seeAsText, follow, press, expectInView }) {
  await follow("Datasets");
  await follow(/^tickets$/);
  await see("No table has been published yet");
  await follow("Revisions");
  await page.locator("ins", { hasText: "held" }).waitFor();
  await follow("Try a file");
  const buffer = Buffer.from(`id,status\n6,${MARKUP_VALUE}\n`);
  const choose = (name) => page.locator("[type=file]").setInputFiles({ name, mimeType: "text/csv", buffer });
  await choose("_a.csv");
  await press("Try it");
  await see("Unmatched");
  await choose("<img src=x>.csv");
  await page.getByText("Unmatched").waitFor({ state: "detached" });
  await press("Try it");
  await seeAsText(MARKUP_VALUE);
  await expectInView(".tabs a, input");
}

async function dismissADay({ page, see, follow, press, confirm, expectInView }) {
  await follow("Datasets");
  await follow(/^daily$/);
  await follow("Expectations");
  await see("Not due yet");
  await expectInView(".calendar .expected");
  await confirm("Dismiss", "A holiday");
  await see("A holiday");
  await press("Undo");
  await page.getByText("A holiday").waitFor({ state: "detached" });
}

/** Without Redis the console still reads storage and can pause a dataset, but refuses a replay, which needs the queue. */
async function loseRedis({ page, api, redis, worker, see, follow, confirm, comeBack }) {
  worker.child.kill("SIGKILL");
  await redis.kill();
  await expect.poll(async () => (await api("/session")).queue.reachable, { timeout: 60_000 }).toBe(false);
  expect(await api("/dead-letters/replay", { all: true })).toMatchObject({ http: 503 });
  await api("/datasets/daily/pause", {});
  await comeBack();
  await confirm("Resume");
  await page.getByRole("button", { name: "Pause", exact: true }).waitFor();
  await api("/datasets/tickets/pause", {});
  await follow("Overview");
  await see("does not answer");
  await see("1 is paused");
}

/** A new tab gets the token from an open one. Behind a proxy the console has another origin, so it asks again. */
async function openElsewhere({ page, url, token, proxy, see, follow, press, confirm, download }) {
  const tab = await page.context().newPage();
  await tab.goto(`${url}datasets/tickets/unknown`);
  await tab.getByText("There is no such page").waitFor();
  await tab.close();

  await page.goto(`${proxy.url}loads/history?name=${encodeURIComponent(MARKUP_KEY)}`);
  await page.getByLabel("Token").fill(`${url}#token=${token}`);
  await press("Open the console");
  await see("deliver them to the input under any name");
  expect((await download("Download rejects")).text).toContain(`0,${MARKUP_VALUE}`);
  await follow(/^tickets$/);
  await confirm("Resume");
  await page.getByRole("button", { name: "Pause", exact: true }).waitFor();
}

describeWithServers("the console in a browser", () => {
  // Installing Chromium may take longer than a test's timeout.
  beforeAll(() => void tools.chromium(), 900_000);

  test("takes an operator from dead letters to loads, shows markup as text, and survives a Redis outage", async () => {
    const [fleet, browser] = await Promise.all([startFleet(), openConsolePage()]);
    const context = { ...fleet, ...browser, proxy: await startTlsProxy(fleet.url) };
    await signIn(context);
    await ignoreAndUndo(context);
    await followTheContract(context);
    await replay(context);
    await readTheLoad(context);
    await pageAndSearch(context);
    await tryFiles(context);
    await dismissADay(context);
    await loseRedis(context);
    await openElsewhere(context);

    const { url, token, proxy, violations, requests } = context;
    expect(violations).toEqual([]);
    const isToConsole = (target) => [url, proxy.url].some((own) => target.startsWith(own));
    expect(requests.filter((target) => !isToConsole(target) || target.includes(token))).toEqual([]);
  });
});
