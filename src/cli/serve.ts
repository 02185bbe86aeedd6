import { setFlagsFromString } from "node:v8";
import { loadConfig } from "../config/load.ts";
import { consoleRouter } from "../console/console.ts";
import { startBackground } from "../jobs/background.ts";
import { loggable, openLog } from "../monitoring/log.ts";
import { openMonitor } from "../monitoring/open.ts";
import { openGates } from "../server/endpoints.ts";
import { listen } from "../server/http/server.ts";
import { openRuntime } from "../server/runtime.ts";
import { registerServer, unregisterServer } from "../store/key-rotation.ts";
import { version } from "../version.ts";
import type { ConfigOptions } from "./options.ts";
import { stopRequested } from "./signals.ts";

export async function serve(options: ConfigOptions): Promise<void> {
  // Left alone, V8 lets the heap grow to four times what is in use before it collects it.
  setFlagsFromString("--heap-growing-percent=30");
  // Optimising the HTTP parser's WebAssembly takes more memory than any call, and it stays with the process.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  const stopping = stopRequested();
  const config = loadConfig(options.config);
  const log = openLog(config.server.logLevel);
  // So that a crash keeps the lines that led to it.
  process.on("exit", log.output.flushSync);
  const monitor = await openMonitor(config.monitoring, log);
  const runtime = { ...(await openRuntime(config, log)), monitor };
  await registerServer(runtime.store).catch((error: unknown) =>
    log.warn(
      { error: loggable(error) },
      "the store cannot be written, so this server will need a restart after rotate-key",
    ),
  );
  const settings = config.console;
  const gates = openGates(runtime);
  const server = await listen(runtime, gates, settings && ((url) => consoleRouter(runtime, settings, url)));
  log.info({ url: server.url, endpoints: gates.map(({ endpoint }) => endpoint.path), version }, "listening");
  // A parent that launched the server with a channel learns that it is ready, and where.
  process.send?.(server.url);
  const stopBackground = await startBackground(runtime, gates, server.localUrl);

  await stopping;
  log.info("stopping");
  await stopBackground();
  await server.close();
  // A registration that stays behind is harmless: its private key ends with this process.
  await unregisterServer(runtime.store).catch(() => {});
  await runtime.close();
  await monitor?.close();
  log.info("stopped");
  if (!(await log.output.flush())) process.kill(process.pid, "SIGKILL");
  process.off("exit", log.output.flushSync).exit();
}
