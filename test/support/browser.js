import { chromium } from "playwright-core";
import { tools } from "../../infra/tools.js";

/** These flags stop Chromium from making requests of its own to the internet. */
const OFFLINE_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
];

export function launchBrowser() {
  return chromium.launch({
    executablePath: tools.chromium()[0],
    args: [...OFFLINE_FLAGS, "--disable-gpu", "--no-first-run"],
  });
}
