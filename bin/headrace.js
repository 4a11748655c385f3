#!/usr/bin/env node
// An old Node must get as far as the message below, so this file has no top-level await and no named import.
import fs from "node:fs";
import module from "node:module";
import url from "node:url";

const { engines } = JSON.parse(fs.readFileSync(new URL("../package.json", import.meta.url), "utf8"));
const needed = engines.node.replace(">=", "");

if (process.versions.node.localeCompare(needed, "en", { numeric: true }) >= 0) {
  // Conversion threads get the compile cache and `gc` only through the environment.
  const { directory } = module.enableCompileCache();
  if (directory) process.env.NODE_COMPILE_CACHE ??= directory;
  const exposeGc = new URL("expose-gc.js", import.meta.url).href;
  process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --import=${exposeGc}`;
  void import(exposeGc).then(() => import("../dist/command/main.js"));
} else {
  const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`);
  const command = [url.fileURLToPath(import.meta.url), ...process.argv.slice(2)].map(quote).join(" ");
  console.error(
    `headrace needs Node ${needed} or later, and this is ${process.versions.node}. ` +
      `Upgrade Node, or run: npx --yes node@${needed.split(".")[0]} ${command}`,
  );
  process.exitCode = 2;
}
