export {
  checkConfigIsCurrent,
  checkInputFitsEarlierVersions,
  whyContractIsRefused,
  whyRevisionIsOld,
} from "./current-config.ts";
export * from "./dataset.ts";
export { whyInputIsShifted } from "./input-shift.ts";
export { saveCaches, updateIndex, updateStates } from "./update-index.ts";
