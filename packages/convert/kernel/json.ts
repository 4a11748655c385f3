// Reads JSON values along their shapes, as the TypeScript walker does. Positions work as in json-syntax.ts.

import { batch, beginElement } from "./batch";
import { byteAt } from "./bytes";
import { HostAnswer, Byte } from "./codes";
import { beginMember, endObject, extra, putByte, putBytes, putKey, putNull } from "./extra";
import { findChildShape } from "./host";
import { readCommonLeaf, readLeaf } from "./json-leaf";
import { lexer, skipPunctuation, skipSpace, skipString, skipValue } from "./json-syntax";
import { addMemo, findMemo, guessMemo, Memo, noteGuess, startsWithKey, uncachedMemo } from "./memo";
import { ShapePlan, TablePlan } from "./plan";
import { endRow } from "./values";
import { beginProbe, endProbe } from "./variants";

let objectCount: u64 = 0;
/** Whether the last complete object had a key that the contract reads. */
let hadKnownKey = false;
const indexKey = memory.data(8, 8);

/** Reads a record's object, which must have a key that the contract reads. */
export function readRecordValue(shape: ShapePlan, start: usize): usize {
  hadKnownKey = !shape.hasChildren;
  const end = readValue(shape, batch.tables, start, 0);
  return hadKnownKey ? end : 0;
}

/** The value belongs to the latest row of `table`. `depth` is the number of objects and arrays around it. */
export function readValue(shape: ShapePlan, table: TablePlan, start: usize, depth: i32): usize {
  const leaf = shape.leaf;
  if (leaf) return readLeaf(leaf, start, depth);
  if (shape.variants) return readVariant(shape, table, start, depth);
  const first = byteAt(start);
  const line = batch.line;
  let end: usize;
  if (first === Byte.OpenObject && shape.hasChildren) end = readObject(shape, table, start, depth);
  else if (first === Byte.OpenArray && (shape.hasChildren || shape.table)) end = readArray(shape, table, start, depth);
  else {
    end = skipValue(start, depth);
    if (first !== Byte.N && shape.hasChildren) table.pathBlocked = true;
  }
  if (shape.table && first !== Byte.OpenArray && first !== Byte.N) return 0;
  for (let ref = shape.columns; ref && end !== 0; ref = ref!.nextRef) {
    batch.line = line;
    end = readLeaf(ref.column, start, depth);
  }
  return end;
}

function readVariant(shape: ShapePlan, table: TablePlan, start: usize, depth: i32): usize {
  beginProbe(table);
  const variant = endProbe(table, !shape.inside || readValue(shape.inside!, table, start, depth) !== 0, shape.variants);
  return variant ? readValue(changetype<ShapePlan>(variant), table, start, depth) : 0;
}

/**
 * The records of a file usually have the same key order and spacing. So each key prefix, the text between two values
 * such as `, "name":`, is cached, and the next one is first compared with the prefix that followed it before.
 * Where the order varies, its first bytes are mostly enough to find it.
 */
function readObject(shape: ShapePlan, table: TablePlan, start: usize, depth: i32): usize {
  if (depth >= batch.maxDepth) return 0;
  const object = ++objectCount;
  const kept = extra.free;
  let hasKnownKey = false;
  let expectedAt = changetype<usize>(shape) + offsetof<ShapePlan>("firstPrefix");
  let at = start + 1;
  for (let keys = 1; byteAt(at) !== Byte.CloseObject; keys++) {
    // Only the first prefix lacks a comma, so it must not be taken for a later one, or one of those for it.
    const owner = changetype<usize>(shape) + usize(keys === 1);
    let prefix = load<Memo | null>(expectedAt);
    if (!prefix || !startsWithKey(prefix, at)) prefix = guessMemo(owner, at);
    if (prefix) batch.line += prefix.detail;
    else {
      const line = batch.line;
      const next = skipSpace(at);
      if (byteAt(next) === Byte.CloseObject) {
        at = next;
        break;
      }
      prefix = readKeyPrefix(shape, owner, at, keys === 1 ? next : skipPunctuation(next, Byte.Comma), line);
      if (!prefix) return 0;
      if (prefix !== uncachedMemo) {
        noteGuess(prefix, at);
        if (expectedAt !== 0) store<Memo>(expectedAt, prefix);
      }
    }
    const answer = i32(prefix.answer);
    if (answer === HostAnswer.Defer || keys > batch.maxKeys) return 0;
    expectedAt = prefix === uncachedMemo ? 0 : changetype<usize>(prefix) + offsetof<Memo>("nextPrefix");

    const value = skipSpace(at + prefix.length);
    if (answer > 0) {
      const child = changetype<ShapePlan>(answer);
      if (child.lastObject === object) return 0;
      child.lastObject = object;
      hasKnownKey = true;
      const leaf = child.leaf;
      if (leaf) at = readCommonLeaf(leaf, value, depth + 1);
      else if (extra.staged === 0) at = readValue(child, table, value, depth + 1);
      else at = keepMember(kept, at, child, table, value, depth + 1);
    } else if (answer === HostAnswer.Keep) at = keepMember(kept, at, null, table, value, depth + 1);
    else at = skipValue(value, depth + 1);
    if (at === 0) return 0;
  }
  endObject(kept);
  hadKnownKey = hasKnownKey;
  return at + 1;
}

/** Reads a member whose key lies between `prefix` and `start`, and adds its unknown parts to `object` in `_extra`. */
function keepMember(
  object: usize,
  prefix: usize,
  shape: ShapePlan | null,
  table: TablePlan,
  start: usize,
  depth: i32,
): usize {
  let key = prefix;
  let keyEnd = start;
  while (byteAt(key) !== Byte.Quote) key++;
  while (byteAt(keyEnd - 1) !== Byte.Quote) keyEnd--;
  const member = extra.free;
  putKey(object, key, keyEnd);
  const value = extra.free;
  const end = shape ? readValue(shape, table, start, depth) : keepValue(start, depth);
  if (extra.free === value) extra.free = member;
  return end;
}

function keepValue(start: usize, depth: i32): usize {
  lexer.sawOddity = false;
  const end = skipValue(start, depth);
  if (end === 0 || lexer.sawOddity) return 0;
  putBytes(start, end);
  return end;
}

/** Looks up or caches the key prefix that begins at `start`, on `line`, and whose key begins at `key`. */
function readKeyPrefix(shape: ShapePlan, owner: usize, start: usize, key: usize, line: i32): Memo | null {
  const keyEnd = skipString(key);
  const colon = skipSpace(keyEnd);
  if (byteAt(colon) !== Byte.Colon) return null;
  const length = colon + 1 - start;
  const cached = findMemo(owner, start, length);
  if (cached) return cached;
  return addMemo(owner, start, length, findChildShape(shape.id, key, keyEnd), batch.line - line);
}

function readArray(shape: ShapePlan, table: TablePlan, start: usize, depth: i32): usize {
  const childTable = shape.table;
  // It is rare for an array to feed a child table and also be read by index, so that case is deferred.
  if (depth >= batch.maxDepth || (childTable && shape.hasChildren)) return 0;
  if (shape.hasKeys) table.pathBlocked = true;
  if (childTable) {
    childTable.filledSerial = table.serial;
    table.filled++;
  }
  let at = skipSpace(start + 1);
  if (byteAt(at) === Byte.CloseArray) return at + 1;
  // In `_extra`, an element with nothing unknown is null, and an array of only those is left out.
  const kept = extra.free;
  let hasKept = false;
  for (let position = 1; at !== 0; position++) {
    if (extra.staged !== 0) beginMember(kept, Byte.OpenArray);
    const element = extra.free;
    if (!childTable) at = readIndexed(shape, table, min(position - 1, shape.indexes), at, depth + 1);
    else {
      if (!beginElement(childTable, position)) return 0;
      at = readValue(shape.inside!, childTable, at, depth + 1);
      if (at === 0 || !endRow(childTable)) return 0;
    }
    if (extra.free !== element) hasKept = true;
    else if (extra.staged !== 0) putNull();
    at = skipSpace(at);
    if (byteAt(at) === Byte.CloseArray) {
      if (hasKept) putByte(Byte.CloseArray);
      else extra.free = kept;
      return at + 1;
    }
    at = skipPunctuation(at, Byte.Comma);
  }
  return 0;
}

function readIndexed(shape: ShapePlan, table: TablePlan, index: i32, start: usize, depth: i32): usize {
  // This key starts with a zero byte, so it cannot collide with a key prefix.
  store<i64>(indexKey, i64(index) << 8);
  const cached = findMemo(changetype<usize>(shape), indexKey, 8);
  if (!cached) {
    // The host notes the element, so it must be there: the input may end between the brackets of `[]`.
    const line = batch.line;
    if (skipValue(start, depth) === 0) return 0;
    batch.line = line;
  }
  const memo = cached ? cached : addMemo(changetype<usize>(shape), indexKey, 8, findChildShape(shape.id, 0, index), 0);
  const answer = i32(memo.answer);
  if (answer === HostAnswer.Defer) return 0;
  if (answer === HostAnswer.Keep) return keepValue(start, depth);
  return answer === 0 ? skipValue(start, depth) : readValue(changetype<ShapePlan>(answer), table, start, depth);
}
