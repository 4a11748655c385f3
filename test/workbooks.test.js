import { folderDriver } from "./support/feeds.js";
import { sampleOf } from "./support/thorough.js";
import { workbooksSuite } from "./workbooks-suite.js";

sampleOf(() => workbooksSuite(folderDriver), []);
