import type { Command } from "commander";
import { configOption, instant } from "../options.ts";

export function addStore(program: Command): void {
  const store = program.command("store").description("back up and restore the store, and replace its key");
  store
    .command("backup")
    .description("copy a SQLite store to a new file; the server may be running")
    .argument("<file>")
    .addOption(configOption())
    .action(async (file, options) => (await import("./store.ts")).backUp(file, options));
  store
    .command("restore")
    .description("put a backup in place, and hold every write until it is confirmed; stop the server first")
    .argument("[file]", "a SQLite backup; leave it out if other means, such as pg_restore, put the data back")
    .option("--since <time>", "when the lost work began, if a server has used the store since", instant)
    .addOption(configOption())
    .action(async (file, options) => (await import("./store.ts")).restore(file, options));
  store
    .command("confirm")
    .description("show a restored store's permissions and workflows")
    .option(
      "--yes",
      "accept them, recover the work done since the backup from the mailbox, and let writes go on",
    )
    .addOption(configOption())
    .action(async (options) => (await import("./store.ts")).confirm(options));
  store
    .command("rotate-key")
    .description("lock the store with a new state key, in place of the configured one")
    .argument("<file>", "holds the new key: 32 random bytes in base64")
    .option(
      "--no-handover",
      "do not give running servers the new data key; they stop working until restarted",
    )
    .addOption(configOption())
    .action(async (file, options) => (await import("./store.ts")).rotateKey(file, options));
}
