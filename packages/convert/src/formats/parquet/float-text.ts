/**
 * The fewest digits that stand for this value and no other of its size, so that a float's 0.1 is not 0.10000000149.
 * Those would round a whole number, so it has all its digits. The text always shows that it is not an integer's.
 */
export function floatText(value: number, bits: number): string {
  if (Number.isInteger(value) && Math.abs(value) <= 2 ** Math.max(bits, 32))
    return `${Object.is(value, -0) ? "-0" : Number.isSafeInteger(value) ? value : BigInt(value)}.0`;
  let shortest = value;
  // Six digits always survive in a float of normal size, so the search may start there.
  for (let digits = bits === 32 && Math.abs(value) > 1e-37 ? 6 : 1; bits < 64; digits++) {
    shortest = Number(value.toPrecision(digits));
    if ((bits === 32 ? Math.fround(shortest) : Math.f16round(shortest)) === value) break;
  }
  return Number.isInteger(shortest) ? shortest.toExponential() : String(shortest);
}
