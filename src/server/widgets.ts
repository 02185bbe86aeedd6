import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { widgetUri } from "../../endpoints/catalogue.ts";
import type { ToolFacts } from "../../endpoints/tool.ts";
import { PACKAGE_FOLDER } from "../version.ts";

/** An MCP App, as `resources/list` gives it. */
export interface WidgetResource {
  readonly uri: string;
  readonly name: string;
  readonly mimeType: string;
}

export function widgetsOf(tools: readonly ToolFacts[]): WidgetResource[] {
  return tools.flatMap(({ widget, title }) =>
    widget ? { uri: widgetUri(widget), name: title, mimeType: "text/html;profile=mcp-app" } : [],
  );
}

/** One page draws every widget. It holds no data, and gets that from the host with each result. */
export function widgetPage(): Promise<string> {
  return readFile(join(PACKAGE_FOLDER, "dist/widgets/widget.html"), "utf8");
}
