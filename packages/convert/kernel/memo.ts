// A cache of the host's answers, keyed by an owner (a column or a shape) and some bytes. Once it is full, the host is
// called each time for whatever is not in it.

import { copyBytes, firstBytes, GOLDEN_RATIO, sameBytes } from "./bytes";

const BUCKET_BITS = 12;
const GUESS_BITS = 10;
const MAX_KEY_BYTES: usize = 200;

/** One cached answer. The bytes of its key follow it in memory. */
@unmanaged
export class Memo {
  answer: i64 = 0;
  /** The key's first and last eight bytes, which are all of most keys. */
  head: u64 = 0;
  tail: u64 = 0;
  /** The repairs of a value, or the number of line ends in a JSON key prefix. */
  detail: i32 = 0;
  owner: usize = 0;
  length: usize = 0;
  nextInBucket: Memo | null = null;
  /** For a JSON key prefix, a prefix that has followed it. */
  nextPrefix: usize = 0;
}

/** Holds an answer that could not be cached, until the next such answer. */
export const uncachedMemo = changetype<Memo>(memory.data(offsetof<Memo>(), 8));

/** Memos by the first five bytes of the text in which their keys were last found. */
const GUESSES = memory.data(4 << GUESS_BITS, 4);

/** Sixteen set bytes and sixteen clear ones, from which a mask for any number of first bytes can be loaded. */
const FIRST_LANES = memory.data<i64>([-1, -1, 0, 0]);

let buckets: usize = 0;
let free: usize = 0;
let freeEnd: usize = 0;

export function setUpMemos(bytes: usize): void {
  buckets = heap.alloc(4 << BUCKET_BITS);
  memory.fill(buckets, 0, 4 << BUCKET_BITS);
  memory.fill(GUESSES, 0, 4 << GUESS_BITS);
  free = heap.alloc(bytes + 16);
  freeEnd = free + bytes;
}

function memoKey(memo: Memo): usize {
  return changetype<usize>(memo) + offsetof<Memo>();
}

/** Whether the text at `start` begins with the memo's key. */
export function startsWithKey(memo: Memo, start: usize): bool {
  const length = memo.length;
  if (length > 16) return sameBytes(memoKey(memo), start, length);
  const differences = v128.xor(v128.load(start), v128.load(memoKey(memo)));
  return !v128.any_true(v128.and(differences, v128.load(FIRST_LANES + 16 - length)));
}

// @inline
export function findMemo(owner: usize, start: usize, length: usize): Memo | null {
  const head = headOf(start, length);
  const tail = tailOf(start, length);
  let memo = load<Memo | null>(bucketOf(owner, head, tail));
  for (; memo; memo = memo!.nextInBucket) {
    if (memo.head !== head || memo.tail !== tail || memo.owner !== owner || memo.length !== length) continue;
    if (length <= 16 || sameBytes(memoKey(memo), start, length)) break;
  }
  return memo;
}

/** Looks for a key whose length is not known, at the start of a text. It may miss one that `findMemo` would find. */
// @inline
export function guessMemo(owner: usize, start: usize): Memo | null {
  const guess = load<Memo | null>(guessSlot(owner, start));
  return guess && guess.owner === owner && startsWithKey(guess, start) ? guess : null;
}

export function noteGuess(memo: Memo, start: usize): void {
  store<Memo>(guessSlot(memo.owner, start), memo);
}

function guessSlot(owner: usize, start: usize): usize {
  return GUESSES + 4 * usize(((firstBytes(start, 5) + owner) * GOLDEN_RATIO) >> (64 - GUESS_BITS));
}

export function addMemo(owner: usize, start: usize, length: usize, answer: i64, detail: i32): Memo {
  const size = (offsetof<Memo>() + length + 7) & ~7;
  const fits = length > 0 && length <= MAX_KEY_BYTES && free + size <= freeEnd;
  const memo = fits ? changetype<Memo>(free) : uncachedMemo;
  memo.answer = answer;
  memo.detail = detail;
  memo.length = length;
  if (!fits) return memo;
  memo.head = headOf(start, length);
  memo.tail = tailOf(start, length);
  const bucket = bucketOf(owner, memo.head, memo.tail);
  free += size;
  memo.owner = owner;
  memo.nextPrefix = 0;
  memo.nextInBucket = load<Memo | null>(bucket);
  copyBytes(memoKey(memo), start, length);
  store<Memo>(bucket, memo);
  return memo;
}

function headOf(start: usize, length: usize): u64 {
  return firstBytes(start, min(length, 8));
}

function tailOf(start: usize, length: usize): u64 {
  return load<u64>(start + length - 8) & -u64(length > 8);
}

function bucketOf(owner: usize, head: u64, tail: u64): usize {
  const mixed = head + rotl(tail, 29) + owner;
  return buckets + 4 * usize(((mixed ^ (mixed >> 32)) * GOLDEN_RATIO) >> (64 - BUCKET_BITS));
}
