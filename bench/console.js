// Measures how long the console's pages take to load in Chromium on a large synthetic store, with and without Redis.
//   npm run bench:console [-- LOADS DEAD_LETTERS]
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRedis } from "../infra/servers/index.js";
import { launchBrowser } from "../test/support/browser.js";
import { BIN, makeStore } from "./data/console-store.js";
import { measureInTurns } from "./measure.js";
import { printRow, seconds } from "./report.js";

const [loads = 100_000, deadLetters = 10_000] = process.argv.slice(2).map(Number);
const [loadsText, deadLettersText] = [loads, deadLetters].map((count) => count.toLocaleString("en"));
const folder = fs.mkdtempSync(join(tmpdir(), "headrace-bench-"));
const [redis, browser] = await Promise.all([startRedis(), launchBrowser()]);
const options = { cwd: folder, env: { ...process.env, REDIS_URL: redis.url, HEADRACE_CONSOLE_TOKEN: "" } };

async function timed(work) {
  const started = performance.now();
  await work();
  return { wall: (performance.now() - started) / 1000 };
}

/** Times each page, from the start of navigation until something appears that only the finished page has. */
async function measurePages(...flags) {
  const page = await browser.newPage();
  const waitFor = (marker) => page.waitForFunction(pageHasMarker, marker, { polling: 10, timeout: 0 });
  const startedAt = performance.now();
  const sinceStart = () => `${seconds((performance.now() - startedAt) / 1000)} s`;
  const child = spawn(process.execPath, [BIN, "console", "--port", "0", "--json", ...flags], options);
  try {
    const link = JSON.parse((await once(child.stdout, "data"))[0]).url;
    await page.goto(link, { waitUntil: "commit" });
    await waitFor(".chart");
    const firstPage = sinceStart();

    const [url, token] = link.split("#token=");
    const api = async (path) =>
      (await fetch(`${url}api/${path}`, { headers: { authorization: `Bearer ${token}` } })).json();
    await api("status");
    const counted = sinceStart();
    const [{ id }] = (await api("dead-letters")).items;

    const pages = {
      Overview: ["", ".chart"],
      "Dead letters": ["dead-letters", `text=1–25 of ${deadLettersText}`],
      "Dead letters, last page": [`dead-letters?offset=${deadLetters - 25}`, `text=–${deadLettersText} of`],
      "One dead letter": [`dead-letters/${id}`, "mark"],
      Loads: ["loads", `text=1–25 of ${loadsText}`],
      "Loads, last page": [`loads?offset=${loads - 25}`, `text=–${loadsText} of`],
      "Search for part of a key": ["loads?q=good-77", ".pager"],
      "One file's history": ["loads/history?dataset=tickets&name=good.csv", "text=Loaded 1 record"],
    };
    const visits = Object.values(pages).map(
      ([path, marker]) =>
        () =>
          timed(async () => {
            await page.goto(url + path, { waitUntil: "commit" });
            await waitFor(marker);
          }),
    );
    const medians = await measureInTurns(5, visits);
    await page.close();
    const peak = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${child.pid}/status`, "utf8"))[1];
    return {
      "From the start to the overview": firstPage,
      "From the start to the backlog": counted,
      ...Object.fromEntries(Object.keys(pages).map((name, index) => [name, `${seconds(medians[index].wall)} s`])),
      "Peak memory": `${Math.round((peak * 1024) / 1e6)} MB`,
    };
  } finally {
    child.kill();
  }
}

/** Runs in the browser. The marker is a CSS selector, or `text=` and a phrase. */
function pageHasMarker(marker) {
  return marker.startsWith("text=")
    ? document.body?.textContent.includes(marker.slice(5))
    : document.querySelector(marker);
}

try {
  await makeStore(folder, loads, deadLetters);
  // The producer builds the index, and copies the dead letters into Redis.
  spawnSync(process.execPath, [BIN, "produce"], { ...options, stdio: "ignore" });
  const withoutRedis = await measurePages("--no-queue");
  const withRedis = await measurePages();
  for (const name of Object.keys(withoutRedis))
    printRow({ Page: name, "Storage only": withoutRedis[name], "With Redis": withRedis[name] });
} finally {
  await Promise.all([browser.close(), redis.stop()]);
  fs.rmSync(folder, { recursive: true, force: true });
}
