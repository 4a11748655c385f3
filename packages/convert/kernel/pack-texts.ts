// Gathers a staged column's texts into the form in which a Parquet column buffers them, so that the host can copy many
// at once: each as its length in four bytes and then its bytes. The output is small enough to stay in the CPU cache.

const MAX_ROWS = 2048;
const MAX_BYTES = 32 << 10;
/** Room for the text that crosses `MAX_BYTES`, and for the vector that overshoots it. */
const SPARE_BYTES = 1024;

const IDS = memory.data(4 * (MAX_ROWS + 1));
const TEXTS = memory.data(MAX_BYTES + SPARE_BYTES);

export function packedIds(): usize {
  return IDS;
}

export function packedTexts(): usize {
  return TEXTS;
}

/**
 * Packs rows until the output is full or a text is longer than `maxLength`, and returns how many it took. `nulls` is -1
 * if there are none. A row's id is its text's position plus `firstId`, and one more id marks the end of the last text.
 */
export function packTexts(cells: usize, nulls: i32, rows: i32, firstId: i32, maxLength: i32): i32 {
  let size = 0;
  let row = 0;
  for (rows = min(rows, MAX_ROWS); row < rows && size < MAX_BYTES; row++, cells += 8) {
    // A null becomes an empty text that takes no room, which saves a branch that the CPU would mispredict.
    const mask = nulls < 0 ? -1 : i32(load<u8>(nulls + row)) - 1;
    const start = load<i32>(cells) & mask;
    const length = (load<i32>(cells, 4) & mask) - start;
    const to = TEXTS + size;
    store<i32>(to, length);
    v128.store(to, v128.load(start), 4);
    if (length > 16) {
      if (length > min(maxLength, SPARE_BYTES - 32)) break;
      for (let done = 16; done < length; done += 16) v128.store(to + done, v128.load(start + done), 4);
    }
    store<i32>(IDS + 4 * row, firstId + size);
    size += (4 + length) & mask;
  }
  store<i32>(IDS + 4 * row, firstId + size);
  return row;
}
