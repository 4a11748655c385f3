// The faults of a chaos run. Each waits for one kind of S3 request, and is injected while the proxy holds that request,
// so that no fault is wasted on an idle process.
import { setTimeout as sleep } from "node:timers/promises";
import { faults as proxyFaults } from "../support/faulty-proxy.js";
import { seededRandom } from "./random.js";

const isRequest = (method, pattern) => (request) => request.method === method && pattern.test(request.path);

/** The kinds of request of a worker or the producer that a fault can wait for. */
const LOAD_STEPS = {
  "list the input": ({ query }) => query.has("versions"),
  "read the source": isRequest("GET", /\/raw\/./),
  "look for _SUCCESS": isRequest("HEAD", /\/_SUCCESS$/),
  "create the claim": isRequest("PUT", /\/claims\//),
  "publish the first table": isRequest("PUT", /\/orders\.parquet$/),
  "publish the second table": isRequest("PUT", /\/items\.parquet$/),
  "publish the manifest": isRequest("PUT", /\/manifest\.json$/),
  "publish _SUCCESS": isRequest("PUT", /\/_SUCCESS$/),
  "create the receipt": isRequest("PUT", /\/receipts\//),
  "delete the claim": isRequest("DELETE", /\/claims\//),
  "write the archive": isRequest("PUT", /\/archive\//),
  "read the archive": isRequest("GET", /\/archive\//),
  "delete the source": isRequest("DELETE", /\/raw\/./),
};
const PUBLISH_STEPS = {
  "fold the index": isRequest("PUT", /\/index\/log\//),
  "create the publication": isRequest("PUT", /\/publications\/log\//),
  "stage a data file": isRequest("PUT", /\/tables\/\w+\/part-/),
  "commit to the child table": isRequest("PUT", /\/items\/_delta_log\/\d+\.json$/),
  "commit to the parent table": isRequest("PUT", /\/tables\/orders\/_delta_log\/\d+\.json$/),
  "record the pass": isRequest("PUT", /\/cache\/tables/),
};

/** `role` is the command of the process that has sent the request. */
export const isStep = (step, role, request) => (role === "publish" ? PUBLISH_STEPS : LOAD_STEPS)[step]?.(request);

const ALL_STEPS = Object.keys({ ...LOAD_STEPS, ...PUBLISH_STEPS });
const READ_STEPS = ["list the input", "read the source", "read the archive"];
const WRITE_STEPS = ALL_STEPS.filter((step) => !READ_STEPS.includes(step) && step !== "look for _SUCCESS");

/** Makes a fault that acts, at random, either before the request is applied, or after that and before the reply. */
const duringRequest = (act) => async (exchange, context) => {
  const earlyReply = context.random.below(2) === 0 && (await exchange.forward());
  const relay = async () => exchange.reply(earlyReply || (await exchange.forward()));
  await Promise.all([act(context), relay()]);
};

/**
 * `inject` receives the proxy's exchange and a context. The context has the `sender` (the process that made the
 * request), `random`, `lockMs`, the `redisServer`, and its client, `redis`.
 */
const KINDS = {
  SIGKILL: {
    steps: ALL_STEPS,
    async inject({ forward, reset }, { sender, random }) {
      if (random.below(2) === 0) await forward();
      sender.kill();
      reset();
    },
  },
  "SIGKILL mid-download": {
    steps: ["read the source"],
    async inject(exchange, { sender, random }) {
      await proxyFaults.stallBody(random.between(1, 1000))(exchange);
      await sleep(random.between(0, 20));
      sender.kill();
    },
  },
  SIGTERM: { steps: ALL_STEPS, inject: duringRequest(({ sender }) => sender.terminate()) },
  SIGSTOP: {
    steps: ALL_STEPS,
    inject: duringRequest(({ sender, random, lockMs }) => sender.freeze(random.between(2, 4) * lockMs)),
  },
  FLUSHALL: { steps: ALL_STEPS, inject: duringRequest(({ redis }) => redis.flushall()) },
  // Redis restarts from its last snapshot, so finished jobs reappear and newer jobs are lost.
  "Redis restart": {
    steps: ALL_STEPS,
    isExclusive: true,
    inject: duringRequest(async ({ redisServer, random }) => {
      await redisServer.kill();
      await sleep(random.between(0, 1000));
      await redisServer.start();
    }),
  },
  "503s": {
    steps: ALL_STEPS,
    async inject(exchange, { sender, random }) {
      sender.throttledUntil = performance.now() + random.between(100, 2000);
      await slowDown(exchange);
    },
  },
  "cut body": {
    steps: READ_STEPS,
    async inject({ forward, start }, { random }) {
      const reply = await forward();
      (await start(reply, Math.floor((reply.body.length * random.below(100)) / 100))).end();
    },
  },
  "lost reply": { steps: WRITE_STEPS, inject: proxyFaults.loseReply },
  "late write": {
    steps: WRITE_STEPS,
    inject: (exchange, { random }) => proxyFaults.applyLate(() => sleep(random.between(50, 3000)))(exchange),
  },
};
// These two make sure that even a short run has publishers that die and that race.
for (const signal of ["SIGKILL", "SIGSTOP"])
  KINDS[`${signal} of a publisher`] = { ...KINDS[signal], steps: Object.keys(PUBLISH_STEPS) };

export const FAULT_KINDS = Object.keys(KINDS);
export const slowDown = proxyFaults.error(503, "SlowDown");

/** The kinds are shuffled in rounds, and each round has one fault of each kind. */
export function* planFaults(seed, count) {
  const random = seededRandom(seed, "faults");
  for (let number = 0, round = []; number < count; number++) {
    if (round.length === 0) round = random.shuffled(FAULT_KINDS);
    const kind = round.pop();
    yield { ...KINDS[kind], kind, step: random.pick(KINDS[kind].steps), random: seededRandom(seed, `fault ${number}`) };
  }
}
