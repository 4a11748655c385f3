import { text } from "node:stream/consumers";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { tools } from "../infra/tools.js";
import { launchBrowser } from "./support/browser.js";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { describeWithServers, freshBucket, privateRedis, s3 } from "./support/servers.js";
import { ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";
import { PROXY_HOST, startTlsProxy } from "./support/tls-proxy.js";

const MARKUP_KEY = `"><img src=x onerror=alert(1)> #&%41.csv`;
const MARKUP_VALUE = "<script>alert(2)</script><img src=x>";

/** Runs these files through the queue once, leaves a worker running, and starts the console and a browser page. */
async function startFleetAndBrowser(files) {
  const [Bucket, redis, browser] = await Promise.all([
    freshBucket({ versioned: true }),
    privateRedis(),
    launchBrowser(),
  ]);
  onTestFinished(() => browser.close());
  for (const [key, Body] of Object.entries(files)) await s3.putObject({ Bucket, Key: `in/${key}`, Body });
  const project = workspace(
    ticketsProject({ input: `s3://${Bucket}/in`, output: `s3://${Bucket}/out`, queue: { url: redis.url } }),
  );
  await project.headrace("produce");
  await project.headrace("work", "--until-empty");
  const workerStarted = project.start("work").logged(({ event }) => event === "worker_started");
  const [server] = await Promise.all([startConsole(project, ["--allow-host", PROXY_HOST]), workerStarted]);

  const proxy = await startTlsProxy(server.url);

  const page = await (await browser.newContext({ ignoreHTTPSErrors: true })).newPage();
  page.setDefaultTimeout(60_000);
  /** Collects dialogs, script errors, Content Security Policy violations and requests to other hosts. */
  const violations = [];
  page.on("dialog", (dialog) => violations.push(dialog.message()));
  page.on("pageerror", (error) => violations.push(error.message));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && violations.push(message.text()));
  page.on("request", (request) => {
    const target = request.url().replace(/^blob:/, "");
    const isToConsole = [server.url, proxy.url].some((url) => target.startsWith(url)) && !target.includes(server.token);
    if (!isToConsole && !request.isNavigationRequest()) violations.push(request.url());
  });
  return { ...server, project, redis, proxy, page, violations };
}

/**
 * A notice disappears after a few seconds, so polling could miss it. This starts an observer in the page, and resolves
 * to a function that waits until the observer has seen the phrase.
 */
async function watchForNotice(page, phrase) {
  const observeInPage = (wanted) => ({
    seen: new Promise((resolve) => {
      const observer = new MutationObserver(() => document.body.textContent.includes(wanted) && resolve());
      observer.observe(document.body, { childList: true, characterData: true, subtree: true });
    }),
  });
  const watcher = await page.evaluateHandle(observeInPage, phrase);
  return () => watcher.evaluate(({ seen }) => seen);
}

describeWithServers("the console in a browser", () => {
  // Installing Chromium may take longer than a test's timeout.
  beforeAll(() => void tools.chromium(), 900_000);

  test("shows a quarantined file's bad line, replays it, escapes markup, and survives a Redis outage", async () => {
    const { page, link, url, token, api, project, redis, proxy, violations } = await startFleetAndBrowser({
      "good.csv": ticketsCsv([1]),
      "new-status.csv": "id,status\n2,open\n3,held\n",
      [MARKUP_KEY]: `id,status\n4,open\n5,${MARKUP_VALUE}\u202e\n`,
    });
    const follow = (name) => page.getByRole("link", { name }).first().click();
    const press = (name) => page.getByRole("button", { name, exact: true }).press("Enter");
    const see = (phrase) => page.getByText(phrase).first().waitFor();
    async function confirm(label, verb = label) {
      await press(label);
      await page.getByRole("dialog").getByRole("button", { name: verb }).press("Enter");
    }
    async function readDownload(label) {
      const [download] = await Promise.all([page.waitForEvent("download"), press(label)]);
      return text(await download.createReadStream());
    }
    async function seeAsText(phrase) {
      await see(phrase);
      expect(await page.locator("main img, main script").count()).toBe(0);
    }

    await page.goto(`${url}dead-letters`);
    await page.getByLabel("Token").fill("wrong");
    await press("Open the console");
    await see("That token was refused");
    await page.goto(link);
    await see("Needs attention");
    expect(page.url()).toBe(url);

    await follow("Too many bad records: 2 files");
    await follow("new-status.csv");
    expect(await page.locator(".source-line").textContent()).toBe("33,held");
    expect(await page.locator(".source-line mark").textContent()).toBe("held");
    await see("enum: [open, closed, held]");
    expect(JSON.parse(await readDownload("Download record")).problems).toMatchObject([{ line: 3, raw: "3,held" }]);

    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await tab.getByRole("heading", { name: "new-status.csv" }).waitFor();
    await tab.close();

    project.write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "closed", "held"] }) });
    await confirm("Replay");
    await see("Loaded 2 records under revision 1");
    await see("Refused under revision 0");

    // Markup in a key or in a cell is shown as text, on every page that shows either.
    await follow(/^Dead letters/);
    await seeAsText(MARKUP_KEY);
    await follow(MARKUP_KEY);
    expect(await page.locator("mark").textContent()).toBe(`${MARKUP_VALUE}\\u202e`);
    await seeAsText(MARKUP_KEY);
    await press("Replay");
    await page.getByLabel("Bad records to allow").fill("1");
    await page.keyboard.press("Enter");
    await follow("Audit rows (1)");
    await seeAsText(MARKUP_VALUE);
    expect(await readDownload("Download rejects")).toContain(`5,${MARKUP_VALUE}`);
    await follow("Manifest");
    await seeAsText("onerror=alert(1)> #&%41.csv");
    await api("/loads?fresh=true");

    // Turning a page goes back to the top of the list.
    const viewport = page.viewportSize();
    await page.setViewportSize({ ...viewport, height: 200 });
    await page.goto(`${url}loads?offset=1`);
    await follow("Previous");
    await see("1–3 of 3");
    await expect.poll(() => page.evaluate(() => scrollY)).toBe(0);
    await page.setViewportSize(viewport);
    expect(await page.locator("td .badge").allTextContents()).toEqual(["Current", "Current", "Current"]);

    await page.getByRole("searchbox").fill("<img");
    await page.keyboard.press("Enter");
    await see("1–1 of 1");
    await seeAsText(MARKUP_KEY);

    await page.goto(`${url}datasets/tickets`);
    await see("No table has been published yet");
    await follow("Revisions");
    await page.locator("ins", { hasText: "held" }).waitFor();
    await follow("Try a file");
    const buffer = Buffer.from(`id,status\n6,${MARKUP_VALUE}\n`);
    await page.getByLabel("Files").setInputFiles({ name: "<img src=x>.csv", mimeType: "text/csv", buffer });
    await press("Try it");
    await seeAsText(MARKUP_VALUE);

    // Without Redis the console still reads storage and can pause a dataset, but refuses a replay, which needs the
    // queue.
    await redis.kill();
    await expect.poll(async () => (await api("/session")).queue.reachable, { timeout: 60_000 }).toBe(false);
    expect(await api("/dead-letters/replay", { all: true })).toMatchObject({ http: 503 });
    const waitForNotice = await watchForNotice(page, "Paused tickets.");
    await confirm("Pause");
    await waitForNotice();
    await page.goto(url);
    await see("does not answer");
    await see("1 is paused");

    // Behind a TLS proxy the console has another origin, so it asks for the token again.
    await page.goto(`${proxy.url}loads/history?name=${encodeURIComponent(MARKUP_KEY)}`);
    await page.getByLabel("Token").fill(token);
    await press("Open the console");
    await see("deliver them to the input under any name");
    expect(await readDownload("Download rejects")).toContain(`5,${MARKUP_VALUE}`);
    await follow(/^tickets$/);
    await confirm("Resume");
    await page.getByRole("button", { name: "Pause", exact: true }).waitFor();
    expect(violations).toEqual([]);
  });
});
