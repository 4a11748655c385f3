// PLAIN encoding. Texts are buffered in it already, each as its length in four bytes and then its bytes. A column of
// text is an array of `ids`, which are the positions of its values from the address `texts`.

import { findRunEnd } from "./bit-packing";
import { reverse } from "./vectors";

/** From this size on, `memory.copy` is faster than a loop despite the cost of the call. */
const NATIVE_COPY_BYTES: usize = 256;

/** Keeps the low half of each 64-bit integer, in place. */
export function narrowIntegers(values: usize, count: i32): void {
  for (let index = 0; index < count; index += 4) {
    const from = values + 8 * index;
    v128.store(values + 4 * index, v128.shuffle<u32>(v128.load(from), v128.load(from, 16), 0, 2, 4, 6));
  }
}

/** Makes each 128-bit integer big-endian, in place. */
export function reverseInt128(values: usize, count: i32): void {
  for (const end = values + 16 * count; values < end; values += 16) v128.store(values, reverse(v128.load(values)));
}

export function isConstant(ids: usize, count: i32): bool {
  return findRunEnd(ids, ids + 4 * count) === ids + 4 * count;
}

/** Returns the size of the values in PLAIN encoding. */
export function measureTexts(texts: usize, ids: usize, count: i32): f64 {
  let size: u64 = 0;
  for (const end = ids + 4 * count; ids < end; ids += 4) size += 4 + load<u32>(texts + load<u32>(ids));
  return f64(size);
}

/** Returns how many of the values it takes to fill `room` bytes. */
export function findTextPageEnd(texts: usize, ids: usize, count: i32, room: i32): i32 {
  let taken = 0;
  while (taken < count && room > 0) room -= 4 + load<i32>(texts + load<u32>(ids + 4 * taken++));
  return taken;
}

/** Returns where the values end. */
export function writeTexts(out: usize, texts: usize, ids: usize, count: i32): usize {
  for (const end = ids + 4 * count; ids < end; ids += 4) {
    const text = texts + load<u32>(ids);
    const size: usize = 4 + load<u32>(text);
    // Most texts fit in 32 bytes. Always copying 32 avoids a loop whose end the CPU would mispredict.
    v128.store(out, v128.load(text));
    v128.store(out, v128.load(text, 16), 16);
    if (size >= NATIVE_COPY_BYTES) memory.copy(out, text, size);
    else for (let done: usize = 32; done < size; done += 16) v128.store(out + done, v128.load(text + done));
    out += size;
  }
  return out;
}
