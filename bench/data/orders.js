import { isoSeconds, money, quoted, seededRandom, START } from "./random.js";

const FIRST_NAMES = ["Ada", "Björn", "Chen", "Dolores", "Emeka", "Fatima", "Giulia", "Hiro", "Inés", "Jamal", "Kai"];
const LAST_NAMES = ["Okafor", "Müller", "Tanaka", "Silva", "Novak", "Haddad", "Larsen", "O'Neill", "Singh", "Rossi"];
const REGIONS = ["north", "south", "east", "west", "central", "overseas"];
const NOTES = ['Leave it "by the door"', "Ring twice\nthen wait", "Gift\tno invoice", "Flat 2\\B, côté cour"];

/** Generates orders of one to five items, from 200,000 customers and 20,000 products. Money is in cents. */
function* orders(count, { below, digits }) {
  for (let index = 0; index < count; index++) {
    const customer = below(200_000);
    const items = Array.from({ length: 1 + below(5) }, () => ({
      sku: `SKU-${digits(20_000, 6)}`,
      quantity: 1 + below(5),
      cents: 99 + below(20_000),
    }));
    yield {
      id: `ORD-${String(index + 1).padStart(9, "0")}`,
      time: isoSeconds(START + 500 * index + below(5000)),
      customer: {
        customer_id: `CUS-${String(customer).padStart(7, "0")}`,
        name: `${FIRST_NAMES[customer % 11]} ${LAST_NAMES[customer % 10]}`,
        region: REGIONS[customer % 6],
      },
      items,
      total: money(items.reduce((sum, item) => sum + item.quantity * item.cents, 0)),
    };
  }
}

// Objects are assembled as text, because JSON.stringify would write 12.30 as 12.3.
const objectJson = (fields) => `{${fields.map(([key, json]) => `"${key}":${json}`).join()}}`;
const jsonFields = (values) => Object.entries(values).map(([key, value]) => [key, JSON.stringify(value)]);

function itemsJson({ items }, toObject = objectJson) {
  const fields = ({ sku, quantity, cents }) => Object.entries({ sku: `"${sku}"`, quantity, unit_price: money(cents) });
  return `[${items.map((item) => toObject(fields(item))).join()}]`;
}

function orderFields(order, toObject = objectJson) {
  return Object.entries({
    order_id: `"${order.id}"`,
    created_at: `"${order.time}"`,
    customer: toObject(jsonFields(order.customer)),
    items: itemsJson(order, toObject),
    order_total: order.total,
  });
}

export function* orderLines(count) {
  for (const order of orders(count, seededRandom(1))) yield `${objectJson(orderFields(order))}\n`;
}

export function* orderArray(count) {
  let separator = "[";
  for (const line of orderLines(count)) {
    yield `${separator}\n${line.trimEnd()}`;
    separator = ",";
  }
  yield "\n]\n";
}

export function* orderCsvLines(count) {
  yield "order_id,created_at,customer_json,items_json,order_total\n";
  for (const order of orders(count, seededRandom(1))) {
    yield `${[order.id, order.time, quoted(JSON.stringify(order.customer)), quoted(itemsJson(order)), order.total].join()}\n`;
  }
}

/** Keys are shuffled, customer names have escapes, and about half the bytes are in fields that no column reads. */
export function* untidyOrderLines(count) {
  const random = seededRandom(2);
  const { below, digits, pick, shuffle } = random;
  const shuffled = (fields) => objectJson(shuffle(fields));
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  for (const order of orders(count, random)) {
    const unread = jsonFields({
      note: pick(NOTES),
      session: { id: digits(1e9, 12), agent: `Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/${below(150)}.0` },
      events: Array.from({ length: 2 + below(3) }, () => ({
        type: pick(["view", "cart", "pay"]),
        ms: below(1e6),
        ok: true,
      })),
      address: { street: `${below(300)} Harbour Road`, postcode: digits(99_999, 5), floor: null },
    });
    yield `${shuffled([...orderFields(order, shuffled), ...unread]).replace(/['\u0080-\uffff]/g, escape)}\n`;
  }
}
