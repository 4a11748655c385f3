import { folderDriver } from "./support/feeds.js";
import { workbooksSuite } from "./workbooks-suite.js";

workbooksSuite(folderDriver);
