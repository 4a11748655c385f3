// The cost of a contract's `checks`: the orders with one rule over their items, against the same file without it.

import { assertSameRows, selectTable } from "./check-output.js";
import { runHeadrace } from "./contenders.js";
import { orderLines } from "./data/orders.js";
import { makeInput } from "./inputs.js";
import { measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { DUCKDB_WORKLOADS } from "./workloads.js";

const MAX_COST_RATIO = 1.5;
const RULE = "order_total = sum(order_items.quantity * order_items.unit_price)";
const ORDERS = DUCKDB_WORKLOADS.find(({ name }) => name === "orders-ndjson");

/** Every 33rd order has a total that is too high. */
function* ordersWithWrongTotals(count) {
  let number = 0;
  for (const line of orderLines(count))
    yield ++number % 33 === 0 ? line.replace('"order_total":', '"order_total":1') : line;
}

const WORKLOADS = [
  { ...ORDERS, name: "orders-checked", passes: "true" },
  {
    ...ORDERS,
    name: "orders-checked, 3% fail",
    file: "wrong-totals.ndjson",
    generate: ordersWithWrongTotals,
    passes: "source_record_number % 33 > 0",
  },
];

export async function measureChecks({ runs, scaled }) {
  const { tables } = ORDERS.contract;
  const checkedTables = { ...tables, orders: { ...tables.orders, checks: [RULE] } };
  const contract = { ...ORDERS.contract, max_bad: "5%", tables: checkedTables };
  for (const workload of WORKLOADS) {
    const input = await makeInput(workload, scaled(workload.records));
    const [checked, plain] = await measureInTurns(runs, [
      () => runHeadrace({ name: "checked", contract }, input),
      () => runHeadrace(ORDERS, input),
    ]);
    for (const table of Object.keys(tables)) {
      const expected = `${selectTable(plain, table)} WHERE ${workload.passes}`;
      await assertSameRows(`${workload.name}, ${table}`, selectTable(checked, table), expected);
    }
    printRow({
      Workload: workload.name,
      "CPU s": seconds(checked.cpu),
      "Unchecked CPU s": seconds(plain.cpu),
      Cost: ratio(checked.cpu / plain.cpu),
      Goal: markGoal(`at most ${ratio(MAX_COST_RATIO)}`, checked.cpu / plain.cpu <= MAX_COST_RATIO),
      "Peak MB": megabytes(checked.memory),
    });
  }
}
