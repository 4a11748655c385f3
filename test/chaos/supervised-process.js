import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const BIN = path.resolve(import.meta.dirname, "../../bin/headrace.js");

/** A worker, producer or publisher that is restarted whenever it exits, as an orchestrator would restart it. */
export class SupervisedProcess {
  /** Whether start-up has finished, so that any request that it makes is part of real work. */
  isReady = false;
  /** Until this `performance.now()` time, its proxy answers every request with a 503. */
  throttledUntil = 0;
  #child;
  /** The exit codes and signals that the faults injected into the current process can explain. */
  #expectedExits;
  #shouldRestart = true;

  /** `onLog` is called with each log line, and `onCrash` with a message whenever the process exits unexpectedly. */
  constructor(args, options, { onLog, onCrash }) {
    this.role = args[0];
    this.done = (async () => {
      while (this.#shouldRestart) {
        const crash = await this.#runOnce(args, options, onLog);
        if (crash) onCrash(crash);
      }
    })();
  }

  /** Runs the process until it exits. Resolves to a message if that exit was unexpected. */
  async #runOnce(args, options, onLog) {
    const child = (this.#child = spawn(process.execPath, [BIN, ...args], options));
    const killChild = () => child.kill("SIGKILL");
    process.on("exit", killChild);
    this.#expectedExits = new Set();
    let wasReady = false;
    let plainOutput = "";
    createInterface(child.stderr).on("line", (line) => {
      if (!/^\{.*\}$/.test(line)) return void (plainOutput += `${line}\n`);
      const log = JSON.parse(line);
      if (!wasReady && ["worker_started", "publisher_started", "dataset_produced"].includes(log.event))
        this.isReady = wasReady = true;
      onLog(log);
    });
    const [code, signal] = await once(child, "close");
    process.off("exit", killChild);
    this.isReady = false;
    if (this.#expectedExits.has(signal ?? code)) return undefined;
    // Exiting with an error message is the correct response to an outage during start-up.
    if (!wasReady && plainOutput.startsWith("headrace: ")) return sleep(200);
    return `"${this.role}" exited with ${signal ?? code}: ${plainOutput}`;
  }

  kill() {
    this.#sendSignal("SIGKILL", "SIGKILL");
  }

  /** Does nothing during start-up or after another fault's signal, since the process would not then exit with 0. */
  terminate() {
    if (this.isReady) this.#sendSignal("SIGTERM", 0);
  }

  async freeze(ms) {
    const child = this.#child;
    child.kill("SIGSTOP");
    await sleep(ms);
    child.kill("SIGCONT");
  }

  /** Stops the process without restarting it. */
  stop({ gracefully }) {
    this.#shouldRestart = false;
    if (gracefully && this.isReady) this.terminate();
    else this.kill();
    return this.done;
  }

  #sendSignal(signal, expectedExit) {
    this.isReady = false;
    this.#expectedExits.add(expectedExit);
    this.#child.kill(signal);
  }
}
