import type { Config } from "../config/schema.ts";
import type { Watch } from "../microsoft/session.ts";
import type { Log } from "./log.ts";
import type { Monitor } from "./monitor.ts";

/** Loads only the libraries that the configuration asks for. With none, there is no monitor to call. */
export async function openMonitor(
  { metrics, traces }: Config["monitoring"],
  log: Log,
): Promise<Monitor | undefined> {
  const monitors: Monitor[] = [];
  if (metrics) monitors.push(await (await import("./metrics.ts")).serveMetrics(metrics, log));
  if (traces) monitors.push((await import("./traces.ts")).exportTraces(traces, log));
  return monitors.length > 1 ? allOf(monitors) : monitors[0];
}

function allOf(monitors: readonly Monitor[]): Monitor {
  return {
    watchCall(call) {
      const watches = monitors.map((monitor) => monitor.watchCall(call));
      return {
        ...together(watches),
        end(outcome, code) {
          for (const watch of watches) watch.end(outcome, code);
        },
      };
    },
    watchServer: (correlationId) => together(monitors.map((monitor) => monitor.watchServer(correlationId))),
    async close() {
      await Promise.all(monitors.map((monitor) => monitor.close()));
    },
  };
}

function together(watches: readonly Watch[]): Watch {
  return {
    request(request) {
      const endings = watches.map((watch) => watch.request(request));
      return (status) => {
        for (const end of endings) end(status);
      };
    },
  };
}
