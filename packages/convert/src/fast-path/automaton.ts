/**
 * Compiles a column's `pattern` into a table that the kernel follows byte by byte: a deterministic finite automaton.
 *
 * Every text that the table accepts matches the pattern, but it need not accept them all, since the kernel passes the
 * others to the converter. So whatever it cannot express simply matches nothing: a character that is not ASCII, a
 * lookaround, a backreference, a word boundary, or a state beyond its size.
 */
import { fullMatchRegExp } from "#contract";
import { Automaton } from "../../kernel/codes.ts";

const MAX_NODES = 2000;
/** A state's number is one byte. */
const MAX_STATES = 256;
const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
/** A class, an escape, the start of a group, a quantifier or one character, in a pattern that is known to be valid. */
const TOKEN =
  /\[(?:\\.|[^\\\]])*\]|\\(?:[pPu]\{.*?\}|k<.*?>|u....|x..|c.|\d+|.)|\(\?(?:<?[=!]|<.*?>|.*?:)|(?:[*+?]|\{.*?\})\??|./gsu;
const PLAIN_GROUP = /^\((?:\?:|\?<[^=!].*)?$/s;
const QUANTIFIER = /^(?:[*+?]|\{(\d+)(,?)(\d*)\})/;

/** A state of the nondeterministic automaton. It leads on after one of `characters`, at an `anchor`, or else freely. */
interface Node {
  readonly id: number;
  readonly next: Node[];
  readonly characters?: readonly boolean[];
  readonly anchor?: string;
}

/** Adds the nodes for a part of the pattern in front of `next`, and returns the first. */
type Part = (next: Node) => Node;

const MATCH: Node = { id: -1, next: [] };
const NO_MATCH: Node = { id: -2, next: [] };

/** A contract's patterns are needed again for each file. */
const compiled = new Map<string, Uint8Array>();

/** Returns a row for each state, with the next state for each byte. */
export function automatonFor(pattern: string): Uint8Array {
  if (!compiled.has(pattern)) compiled.set(pattern, compile(pattern));
  return compiled.get(pattern)!;
}

function compile(pattern: string): Uint8Array {
  const start = new PatternParser(fullMatchRegExp(pattern).source).alternatives()(MATCH);
  // Each state is a set of nodes. The first two are the dead end and the start.
  const states = [[], reachable([start], "^")];
  const numbers = new Map([["", 0]]);
  const numberOf = (entered: Node[]): number => {
    const key = entered.map(({ id }) => id).join();
    if (!numbers.has(key) && states.length < MAX_STATES) numbers.set(key, states.push(reachable(entered)) - 1);
    return numbers.get(key) ?? 0;
  };
  const table = new Uint8Array(MAX_STATES * Automaton.RowBytes);
  for (const [state, nodes] of states.entries()) {
    const row = table.subarray(state * Automaton.RowBytes);
    for (const code of ASCII.keys())
      row[code] = numberOf(nodes.flatMap((node) => (node.characters?.[code] ? node.next : [])));
    row[Automaton.Accepts] = Number(reachable(nodes, "$").includes(MATCH));
  }
  return table.slice(0, states.length * Automaton.RowBytes);
}

/** The nodes that these lead to without a character, where `anchor` holds. */
function reachable(nodes: readonly Node[], anchor?: string): Node[] {
  const found = new Set(nodes);
  for (const node of found)
    if (!node.characters && (node.anchor ?? anchor) === anchor) for (const next of node.next) found.add(next);
  return [...found].sort((a, b) => a.id - b.id);
}

/** Thompson's construction, by recursive descent. */
class PatternParser {
  /** The tokens that are left, with the next one last. */
  readonly #tokens: string[];
  #nodes = 0;

  constructor(source: string) {
    this.#tokens = source.match(TOKEN)!.reverse();
  }

  /** Reads up to and including the end of the group, or the end of the pattern. */
  alternatives(): Part {
    const sequences: Part[][] = [[]];
    for (let token; (token = this.#tokens.pop()) !== undefined && token !== ")"; ) {
      if (token === "|") sequences.push([]);
      else sequences.at(-1)!.push(this.#quantified(this.#atom(token)));
    }
    return (next) =>
      this.#node({ next: sequences.map((parts) => parts.reduceRight((rest, part) => part(rest), next)) });
  }

  #atom(token: string): Part {
    if (token.startsWith("(")) {
      const group = this.alternatives();
      return PLAIN_GROUP.test(token) ? group : () => NO_MATCH;
    }
    if (token === "^" || token === "$") return (next) => this.#node({ next: [next], anchor: token });
    if (/^\\[1-9kbB]/.test(token)) return () => NO_MATCH;
    const regExp = new RegExp(token, "u");
    const characters = ASCII.map((character) => regExp.test(character));
    return (next) => this.#node({ next: [next], characters });
  }

  #quantified(part: Part): Part {
    const [quantifier, from, comma, to] = QUANTIFIER.exec(this.#tokens.at(-1) ?? "") ?? [];
    if (!quantifier) return part;
    this.#tokens.pop();
    const min = Number(from ?? quantifier === "+");
    const max = quantifier === "?" ? 1 : from && !comma ? min : Number(to || Infinity);
    return (next) => {
      let first = next;
      if (max === Infinity) {
        first = this.#node({ next: [next] });
        first.next.push(part(first));
      } else {
        for (let count = min; count < max && this.#nodes < MAX_NODES; count++)
          first = this.#node({ next: [next, part(first)] });
      }
      for (let count = 0; count < min && first !== NO_MATCH; count++)
        first = this.#nodes < MAX_NODES ? part(first) : NO_MATCH;
      return first;
    };
  }

  #node(fields: Omit<Node, "id">): Node {
    return { id: this.#nodes++, ...fields };
  }
}
