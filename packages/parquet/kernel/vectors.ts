const MASKS = memory.data<i64>([-1, -1, -1, -1, 0, 0, 0, 0]);

/** Returns the address of a mask of 32 bytes, which selects the first `count` of them. */
export function firstBytes(count: i32): usize {
  return MASKS + 32 - count;
}

export function reverse(bytes: v128): v128 {
  return i8x16.shuffle(bytes, bytes, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}
