export { type PublishedTable, Publisher, type PublishOptions, type TableView, withWorkspace } from "./publisher.ts";
