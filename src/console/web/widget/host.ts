/** The little of the MCP Apps protocol that a read-only widget needs: JSON-RPC with the frame around it. */

const PROTOCOL_VERSION = "2026-01-26";
const INITIALIZE = "initialize";

let lastId = 0;

function send(message: object): void {
  // The host's origin is not known in advance, and nothing sent is private to the widget.
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function applyTheme(context: { readonly theme?: string } | undefined): void {
  if (context?.theme) document.documentElement.dataset.theme = context.theme;
}

export function connectToHost<Result>(onResult: (result: Result) => void): void {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result } = data;
    if (method === "ui/notifications/tool-result") onResult(params);
    else if (method === "ui/notifications/host-context-changed") applyTheme(params);
    else if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
    else if (id === INITIALIZE && result) {
      applyTheme(result.hostContext);
      send({ method: "ui/notifications/initialized" });
      new ResizeObserver(() =>
        send({ method: "ui/notifications/size-changed", params: { height: document.body.offsetHeight + 1 } }),
      ).observe(document.body);
    }
  });
  const appInfo = { name: "gatehouse", version: "1" };
  const params = { protocolVersion: PROTOCOL_VERSION, appInfo, appCapabilities: {} };
  send({ id: INITIALIZE, method: "ui/initialize", params });
}

/** A plain link does not open from inside Copilot's frame. */
export function openLink(url: string): void {
  send({ id: ++lastId, method: "ui/open-link", params: { url } });
}
