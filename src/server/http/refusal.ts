import type { Response } from "express";
import type { ToolError } from "../../../domain/tool-error.ts";
import { SERVER_ERROR } from "../mcp.ts";
import { noteRefusal } from "./contacts.ts";

const STATUS: Readonly<Record<string, number>> = {
  malformed_json: 400,
  invalid_request: 400,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  request_too_large: 413,
  unsupported_media_type: 415,
  upstream_unavailable: 503,
};

const PARSE_ERROR = -32_700;

/** Answers a request that never became a tool's result, in the JSON-RPC form that MCP clients show. */
export function sendRefusal(
  response: Response,
  { code, message }: ToolError,
  status = STATUS[code] ?? 500,
): void {
  noteRefusal(response, { code, message });
  response.status(status).json({
    jsonrpc: "2.0",
    id: null,
    error: { code: code === "malformed_json" ? PARSE_ERROR : SERVER_ERROR, message, data: { code } },
  });
}
