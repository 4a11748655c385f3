// Runs before each test file, even in a project whose files share their modules.
import { afterAll } from "vitest";
import { removeScratchFolders } from "./scratch.js";

afterAll(removeScratchFolders);
