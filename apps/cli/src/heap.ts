import { setFlagsFromString } from "node:v8";

/**
 * On a large machine V8 lets the heap grow to several times what is in use, and listings and advice leave garbage.
 * Changing a flag invalidates the code caches, but it must come before the imports, which would grow the young
 * generation for good.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=50");
}
