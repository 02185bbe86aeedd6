import { type Command, Option } from "commander";
import { under } from "./options.ts";
import { print, printJson } from "./output.ts";

/** Each can also come from the environment, which is how the Agents Toolkit supplies it. */
const CHOICES = [
  ["--url <url>", "MCP_URL", "the address Copilot calls; otherwise server.publicUrl"],
  ["--auth-id <id>", "MCP_AUTH_ID", "the id of the Entra single sign-on registration"],
  ["--calendar-app-id <guid>", "CALENDAR_APP_ID", "Contract Calendar's app id; otherwise a stable one"],
  ["--oversight-app-id <guid>", "OVERSIGHT_APP_ID", "Contract Oversight's app id; otherwise a stable one"],
  ["--app-version <x.y.z>", "COPILOT_APP_VERSION", "raise this to update agents that are installed"],
  ["--publisher <name>", "COPILOT_APP_PUBLISHER", "who users are told made the agents"],
  ["--website-url <url>", "COPILOT_APP_WEBSITE_URL", "where users get help; otherwise the contracts site"],
  ["--privacy-url <url>", "COPILOT_APP_PRIVACY_URL", "your privacy statement; otherwise the website"],
  ["--terms-url <url>", "COPILOT_APP_TERMS_URL", "your terms of use; otherwise the website"],
] as const;

export function addPackage(program: Command): void {
  const command = under(program, "package", "build the Copilot agents' zips")
    .option("--out <folder>", "where the zips go", "appPackage/build")
    .option("--strict", "fail if a value is missing, instead of using a placeholder")
    .action(async (options) => {
      const { loadConfig } = await import("../config/load.ts");
      const { writePackages } = await import("../operator/packages/packages.ts");
      const report = await writePackages(loadConfig(options.config), options);
      if (options.json) return printJson(report);
      const built = report.packages.map(({ file }) => `Built ${file}`);
      const missing = report.missing.map(
        ({ name, standIn, fix }) => `\n  ${name} is missing, and ${standIn} stands in.\n    ${fix}`,
      );
      const readiness = report.ready ? "Ready to upload." : `Not ready to upload:${missing.join("")}`;
      await print([built.join("\n"), readiness, ...report.warnings].join("\n\n"));
    });
  for (const [flag, variable, meaning] of CHOICES) command.addOption(new Option(flag, meaning).env(variable));
}
