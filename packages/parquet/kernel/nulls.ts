// `nulls` has a byte for each row, which is 1 for a null and otherwise 0.

import { writePackedHeader, writeRun } from "./bit-packing";

const ONES: u64 = u64.MAX_VALUE / 255;

export function countNulls(nulls: usize, rows: i32): i32 {
  const end = nulls + rows;
  let count = 0;
  // The top byte of the product is the sum of the word's eight bytes.
  for (; nulls + 8 <= end; nulls += 8) count += i32((load<u64>(nulls) * ONES) >> 56);
  for (; nulls < end; nulls++) count += load<u8>(nulls);
  return count;
}

/** Moves the values that are not null to the front, in place. Each has `size` bytes: 4, 8 or 16. */
export function dropNulls(values: usize, size: usize, nulls: usize, rows: i32): void {
  if (size === 4) keepValues<u32>(values, nulls, rows);
  else if (size === 8) keepValues<u64>(values, nulls, rows);
  else keepValues<v128>(values, nulls, rows);
}

function keepValues<T>(values: usize, nulls: usize, rows: i32): void {
  for (let kept = values, end = nulls + rows; nulls < end; nulls++, values += sizeof<T>()) {
    store<T>(kept, load<T>(values));
    kept += sizeof<T>() * (load<u8>(nulls) ^ 1);
  }
}

/** Returns the number of rows up to and including the last of this many values. */
export function skipValues(nulls: usize, values: i32): i32 {
  let rows = 0;
  while (values > 0) values -= load<u8>(nulls + rows++) ^ 1;
  return rows;
}

/**
 * Writes a page's definition levels, preceded by their size in four bytes, and returns where they end. Each row of an
 * optional column has one bit, which is 1 if the row has a value. `values` is the number of such rows.
 */
export function writeLevels(out: usize, nulls: usize, rows: i32, values: i32): usize {
  const isRun = values === 0 || values === rows;
  const end = isRun ? writeRun(out + 4, i32(values > 0), rows, 1) : packLevels(out + 4, nulls, rows);
  store<u32>(out, end - out - 4);
  return end;
}

function packLevels(out: usize, nulls: usize, rows: i32): usize {
  out = writePackedHeader(out, rows);
  for (let row = 0; row < rows; row += 16) {
    const present = i8x16.bitmask(i8x16.eq(v128.load(nulls + row), i8x16.splat(0)));
    store<u16>(out + (row >> 3), present & ((1 << min(rows - row, 16)) - 1));
  }
  return out + ((rows + 7) >> 3);
}
