export { escapeControls as visible } from "./escape-controls.ts";
