// A cache of the host's answers, keyed by an owner (a column or a shape) and some bytes. Once it is full, the host is
// called each time for whatever is not in it.

import { copyBytes, firstBytes, sameBytes } from "./bytes";

const BUCKET_BITS = 12;
const MAX_KEY_BYTES: usize = 200;

/** One cached answer. The bytes of its key follow it in memory. */
@unmanaged
export class Memo {
  answer: i64 = 0;
  /** The repairs of a value, or the number of line ends in a JSON key prefix. */
  detail: i32 = 0;
  owner: usize = 0;
  length: usize = 0;
  nextInBucket: Memo | null = null;
  /** For a JSON key prefix, the prefix that followed it last time. */
  nextPrefix: usize = 0;
}

/** Holds an answer that could not be cached, until the next such answer. */
export const uncachedMemo = changetype<Memo>(memory.data(offsetof<Memo>(), 8));

let buckets: usize = 0;
let free: usize = 0;
let freeEnd: usize = 0;

export function setUpMemos(bytes: usize): void {
  buckets = heap.alloc(4 << BUCKET_BITS);
  memory.fill(buckets, 0, 4 << BUCKET_BITS);
  free = heap.alloc(bytes + 8);
  freeEnd = free + bytes;
}

export function memoKey(memo: Memo): usize {
  return changetype<usize>(memo) + offsetof<Memo>();
}

export function findMemo(owner: usize, start: usize, length: usize): Memo | null {
  if (length === 0) return null;
  let memo = load<Memo | null>(bucketOf(owner, start, length));
  while (memo && !(memo.owner === owner && memo.length === length && sameBytes(memoKey(memo), start, length))) {
    memo = memo.nextInBucket;
  }
  return memo;
}

export function addMemo(owner: usize, start: usize, length: usize, answer: i64, detail: i32): Memo {
  const size = (offsetof<Memo>() + length + 7) & ~7;
  const fits = length > 0 && length <= MAX_KEY_BYTES && free + size <= freeEnd;
  const memo = fits ? changetype<Memo>(free) : uncachedMemo;
  memo.answer = answer;
  memo.detail = detail;
  memo.length = length;
  if (!fits) return memo;
  const bucket = bucketOf(owner, start, length);
  free += size;
  memo.owner = owner;
  memo.nextPrefix = 0;
  memo.nextInBucket = load<Memo | null>(bucket);
  copyBytes(memoKey(memo), start, length);
  store<Memo>(bucket, memo);
  return memo;
}

function bucketOf(owner: usize, start: usize, length: usize): usize {
  const ends = length <= 8 ? firstBytes(start, length) : load<u64>(start) + rotl(load<u64>(start + length - 8), 29);
  const hash = (u32(ends >> 32) * 0x85ebca6b + u32(ends) + u32(owner)) * 0x9e3779b1;
  return buckets + 4 * usize(((hash ^ (hash >> 15)) * 0x9e3779b1) >> (32 - BUCKET_BITS));
}
