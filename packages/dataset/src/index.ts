export { checkConfigIsCurrent, checkInputFitsEarlierVersions, whyRevisionIsOld } from "./current-config.ts";
export * from "./dataset.ts";
export { whyInputIsShifted } from "./input-shift.ts";
export { updateIndex, updateStates } from "./update-index.ts";
