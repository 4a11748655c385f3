// The functions that the kernel imports from its TypeScript host. This file's name is their module name.

/**
 * Runs the column's converter on a value. The result replaces the text's span in the 8 bytes at `into`. Returns the
 * repairs that were made, with `HostAnswer.MarksDelete` if it applies, or else a `Filter` or `HostAnswer.Defer`.
 */
export declare function convertValue(column: i32, start: usize, end: usize, origin: i32, into: usize): i32;

/** Returns the UTC offset of a wall-clock time, in seconds, in the column's zone. `name` is any abbreviation given. */
export declare function lookUpOffset(column: i32, wall: f64, name: usize, nameLength: usize): i32;

/** Returns whether the offset is the same throughout that day. */
export declare function isOffsetConstant(column: i32, wall: f64): bool;

/**
 * Returns the child of `shape` for a key, which is given with its quotes. If `start` is 0, `end` is an array index
 * instead. Returns 0 if the field should be skipped, or `HostAnswer.Keep` or `HostAnswer.Defer`.
 */
export declare function findChildShape(shape: i32, start: usize, end: usize): i32;
