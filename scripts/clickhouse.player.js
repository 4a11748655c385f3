// Plays the stories of packages/publish/test through the built command, as an operator would.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openStore } from "#store";

const HEADRACE = join(import.meta.dirname, "../bin/headrace.js");

export class CommandPlayer {
  #folder;
  #contract = { dataset: "shop", version: 1 };
  /** By the name of the last file that gave it, each load's hash. */
  #loads = new Map();

  /** The config goes in `folder`. The input and the output go below `root`, which is a folder or an `s3://` URL. */
  static async at(folder, root, contract) {
    const player = new CommandPlayer();
    player.#folder = folder;
    Object.assign(player.#contract, contract);
    mkdirSync(folder, { recursive: true });
    [player.input, player.output] = await Promise.all([openStore(`${root}/input`), openStore(`${root}/output`)]);
    await player.input.replace(".keep", Buffer.alloc(0));
    return player;
  }

  /** Does what a step says, in the order of story-player.js. Each command publishes by itself. */
  async act({ contract, remove, removeTable, deliver = {}, fix, load = true, ...commands }) {
    Object.assign(this.#contract, contract);
    // A run that includes no file still stores the contract.
    const dataset = { contract: "shop.yaml", input: this.input.location, ...(!load && { include: ["nothing"] }) };
    const config = { output: this.output.location, datasets: [dataset] };
    writeFileSync(join(this.#folder, "shop.yaml"), JSON.stringify(this.#contract));
    writeFileSync(join(this.#folder, "headrace.yaml"), JSON.stringify(config));
    if (remove) await this.remove(`_headrace/shop/${remove}/`);
    if (removeTable) await this.remove(`shop/tables/${removeTable}/`);
    for (const [key, text] of Object.entries(deliver)) await this.input.replace(key, Buffer.from(text));
    if (fix) {
      const rejects = await this.#headrace("rejects", this.#loads.get(fix.of));
      await this.input.replace(fix.as, Buffer.from(rejects.replaceAll(...fix.replace)));
    }
    if (commands.backfill) await this.#headrace("backfill");
    for (const line of (await this.#headrace("run", "--json")).split("\n").filter(Boolean)) {
      const { source, status, load: hash } = JSON.parse(line);
      if (status === "loaded" || status === "duplicate") this.#loads.set(source.split("/input/").at(-1), hash);
    }
    if (commands.retract)
      await this.#headrace("retract", ...[commands.retract].flat().map((name) => this.#loads.get(name)));
    if (commands.undo) await this.#headrace("retract", this.#loads.get(commands.undo), "--undo");
    if (commands.reload) await this.#headrace("reload", this.#loads.get(commands.reload));
    if ("promote" in commands) await this.#headrace("promote", ...(commands.promote ? [] : ["--undo"]));
  }

  /** Resolves to a table's key, its URL and its newest version. */
  async locate(table) {
    const root = table === "loads" ? "shop/loads" : `shop/tables/${table}`;
    const keys = await Array.fromAsync(this.output.list(`${root}/_delta_log/`));
    const version = Math.max(...keys.flatMap((key) => /(\d{20})\.json$/.exec(key)?.[1] ?? []));
    return { root, url: this.output.url(root), version };
  }

  async remove(prefix) {
    for (const { key } of await Array.fromAsync(this.output.listVersions(prefix))) {
      for (let object; (object = await this.output.stat(key)); ) await this.output.delete(object);
    }
  }

  /** Status 1 only says that something needs attention, such as a version gap. The rows are the judge of that. */
  #headrace(...args) {
    return new Promise((resolve, reject) => {
      execFile(process.execPath, [HEADRACE, ...args], { cwd: this.#folder }, (error, stdout) =>
        error && error.code !== 1 ? reject(error) : resolve(stdout),
      );
    });
  }
}
