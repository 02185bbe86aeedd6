// Holds the sandboxes of one test worker, out of reach of its fake clocks. Each has a server process to itself.
import { launchSandbox } from "../../../dist/src/cli/sandbox/launch.js";
import { serveWarm } from "./pool.mjs";

const running = new Map();

const actions = {
  async start({ data, tenant, env }) {
    const sandbox = await launchSandbox({ port: 0, data, tenant }, (config, log) =>
      serveWarm({ config, log, env }),
    );
    running.set(data, sandbox);
    const { url, config, serverPid } = sandbox;
    return { url, control: sandbox.tenant.control, config, serverPid };
  },
  async stop({ data }) {
    const sandbox = running.get(data);
    running.delete(data);
    await sandbox?.close();
  },
};

process.on("message", ({ id, action, input }) =>
  actions[action](input).then(
    (result) => process.send({ id, result }),
    (error) => process.send({ id, error: error.message }),
  ),
);
process.on("disconnect", () => process.exit());
