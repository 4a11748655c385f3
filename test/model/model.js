// What the table should hold. This uses none of Headrace's code, and knows a file only as its text.
export const MAX_BAD = 1;

export const rowsOf = (text) => text.split("\n").slice(1, -1);
export const byId = (a, b) => parseInt(a) - parseInt(b) || a.localeCompare(b);
export const COLUMNS = ["id", "customer", "at", "op", "notes", "status"];
export const fieldsOf = (row) => Object.fromEntries(row.split(",").map((value, index) => [COLUMNS[index], value]));
const isBad = (row) => row.endsWith(",held");

export class Model {
  /** Every delivery that Headrace has seen, oldest first, as `{ key, text, since, state }`. */
  deliveries = [];
  /** By the text of each load, whether it was converted under the revision that allows `held`. */
  loads = new Map();
  retracted = new Set();
  erased = new Set();
  /** Each is `{ owner, row }`: the text of a load, and one of its records in a fixed form. */
  fixes = [];
  isLoose = false;

  constructor(rule) {
    this.rule = rule;
  }

  receive(key, text) {
    const previous = this.deliveries.findLast((other) => other.key === key);
    const isRepeat = previous?.text === text;
    const delivery = { key, text, since: isRepeat ? previous.since : this.deliveries.length };
    this.deliveries.push(delivery);
    if (isRepeat && previous.state === "ignored") delivery.state = "ignored";
    else this.judge(delivery);
    if (isRepeat && previous.state !== "loaded") previous.state = "repeated";
  }

  judge(delivery) {
    const { key, text } = delivery;
    const [current] = this.#currentOf(key);
    const isTooBad = !this.isLoose && !this.loads.has(text) && rowsOf(text).filter(isBad).length > MAX_BAD;
    const isChanged = !this.rule && current && !text.startsWith(current.text) && !this.retracted.has(text);
    const loaded = this.deliveries.filter((other) => other.key === key && other.state === "loaded");
    const grownFrom = loaded.findLast((other) => text.startsWith(other.text));
    const hasErased = this.erased.has(grownFrom?.text) && grownFrom.text !== text;
    delivery.state = isTooBad || hasErased ? "bad" : isChanged ? "changed" : "loaded";
    if (delivery.state === "loaded" && !this.loads.has(text)) this.loads.set(text, this.isLoose);
  }

  /** The quarantined deliveries that no later load of their key, or of their group, may have corrected. */
  retriable() {
    return this.deliveries.filter(
      ({ key, state, since }, index) =>
        ["bad", "changed"].includes(state) &&
        !this.deliveries.slice(index).some((later) => later.key === key && later.state === "loaded") &&
        !(this.rule === "replace_by" && this.deliveries.some((it) => it.state === "loaded" && it.since > since)),
    );
  }

  rows() {
    const keys = new Set(this.deliveries.map(({ key }) => key));
    const current = [...keys].flatMap((key) => this.#currentOf(key)).sort((a, b) => a.since - b.since);
    const texts = new Set(
      current.slice(["snapshot", "replace_by"].includes(this.rule) ? -1 : 0).map(({ text }) => text),
    );
    const rowsIn = (text) =>
      rowsOf(text).flatMap((row) => {
        const fix = this.fixes.findLast((it) => text.startsWith(it.owner) && parseInt(it.row) === parseInt(row));
        return fix?.row ?? (isBad(row) && !this.loads.get(text) ? [] : row);
      });
    const rows = [...texts].flatMap(rowsIn);
    if (this.rule !== "merge") return rows.sort(byId);
    // The sort is stable, so a tie goes to the later delivery, and then to the later record.
    const ranked = [...texts]
      .flatMap((text) => rowsIn(text).map((row) => ({ row, since: this.#sentAt(row, text, current) })))
      .sort((a, b) => fieldsOf(a.row).at - fieldsOf(b.row).at || a.since - b.since)
      .map(({ row }) => row);
    const winners = new Map(ranked.map((row) => [fieldsOf(row).customer, row]));
    return [...winners.values()].filter((row) => fieldsOf(row).op !== "D").sort(byId);
  }

  /** By table, each row as its id and status. Only a merge has the nested table, where each record has one row. */
  tables() {
    const rows = this.rows().map((row) => `${fieldsOf(row).id},${fieldsOf(row).status}`);
    return { tickets: rows, ...(this.rule === "merge" && { notes: rows }) };
  }

  /** A record was sent with its file's latest delivery or, if that file has only grown since, with the first that had it. */
  #sentAt(row, text, current) {
    const times = current
      .filter((it) => it.text === text)
      .map((delivery) => {
        const loaded = this.deliveries.filter((it) => it.key === delivery.key && it.state === "loaded");
        let at = loaded.indexOf(delivery);
        while (loaded[at - 1]?.text === text) at--;
        const fileSince = loaded[at].since;
        const hasRow = (other) => text.startsWith(other) && rowsOf(other).some((it) => parseInt(it) === parseInt(row));
        while (at > 0 && hasRow(loaded[at - 1].text)) at--;
        return { fileSince, since: loaded[at].since };
      });
    return times.reduce((a, b) => (b.fileSince > a.fileSince ? b : a)).since;
  }

  #currentOf(key) {
    const live = this.deliveries.filter(
      (it) => it.key === key && it.state === "loaded" && !this.retracted.has(it.text),
    );
    if (["append", "merge"].includes(this.rule)) {
      return live.filter(({ text }) => !live.some((other) => other.text !== text && other.text.startsWith(text)));
    }
    let current;
    for (const next of live) if (this.rule || !current || next.text.startsWith(current.text)) current = next;
    return current ? [current] : [];
  }
}
