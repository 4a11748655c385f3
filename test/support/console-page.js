import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { launchBrowser } from "./browser.js";

const PHONE = { width: 360, height: 640 };

/**
 * Opens a page in Chromium for this test, as narrow as a phone's, with helpers that work the console by keyboard.
 * `violations` collects dialogs, script errors and Content Security Policy violations, and `requests` every URL that
 * the page fetches.
 */
export async function openConsolePage() {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  // With no GPU, a spinner would keep a core busy.
  const context = await browser.newContext({ viewport: PHONE, reducedMotion: "reduce", ignoreHTTPSErrors: true });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const [violations, requests] = [[], []];
  page.on("dialog", (dialog) => violations.push(dialog.message()));
  page.on("pageerror", (error) => violations.push(error.message));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && violations.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || requests.push(request.url().replace(/^blob:/, "")));

  const see = (phrase) => page.getByText(phrase).first().waitFor();
  const follow = (name) => page.getByRole("link", { name }).first().press("Enter");
  const press = (name) => page.getByRole("button", { name, exact: true }).first().press("Enter");
  /** Makes the page poll at once, as when the user comes back to its window. */
  const comeBack = () => page.evaluate(() => dispatchEvent(new Event("focus")));

  /** Presses a button and confirms its dialog, after typing `answer` into the field that has the focus. */
  async function confirm(label, answer) {
    await press(label);
    if (answer) await page.keyboard.insertText(answer);
    await page.locator("dialog[open] [type=submit]").press("Enter");
  }
  async function download(label) {
    const [file] = await Promise.all([page.waitForEvent("download"), press(label)]);
    return { name: file.suggestedFilename(), text: await text(await file.createReadStream()) };
  }
  async function seeAsText(phrase) {
    await see(phrase);
    expect(await page.locator("main img, main script").count()).toBe(0);
  }
  /** Expects the elements to lie within the width of the screen. */
  async function expectInView(selector) {
    const edges = await page.locator(selector).evaluateAll((all) => all.map((it) => it.getBoundingClientRect().right));
    expect(edges).not.toEqual([]);
    expect(Math.max(...edges), selector).toBeLessThanOrEqual(PHONE.width);
  }
  return { page, violations, requests, see, follow, press, comeBack, confirm, download, seeAsText, expectInView };
}
