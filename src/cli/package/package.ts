import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { servedEndpoints } from "../../config/schema.ts";
import {
  type Choices,
  deploymentOf,
  type MissingValue,
  missingFrom,
  serverWarnings,
} from "../../operator/packages/deployment.ts";
import { buildPackage, packagesOf } from "../../operator/packages/packages.ts";
import { Problem } from "../../problem.ts";
import type { ReportOptions } from "../options.ts";
import { print, printJson } from "../output.ts";
import { parseChoices } from "./choices.ts";

interface PackageOptions extends ReportOptions, Choices {
  readonly out: string;
  readonly strict?: boolean;
}

export async function packageAgents(options: PackageOptions): Promise<void> {
  const config = loadConfig(options.config);
  const { contracts } = config;
  if (contracts === undefined) {
    throw new Problem(
      `The Copilot agents work on contracts, and ${options.config} has no "contracts" section.`,
    );
  }
  const deployment = deploymentOf(config, contracts, parseChoices(options));
  const missing = missingFrom(deployment);
  if (options.strict && missing.length > 0) {
    throw new Problem(missing.map(({ name, fix }) => `${name} is missing. ${fix}`).join("\n"));
  }

  await mkdir(options.out, { recursive: true });
  const served = servedEndpoints(config).flatMap(packagesOf);
  const packages = await Promise.all(
    served.map(async (wanted) => {
      const { agent, flavour } = wanted;
      const file = resolve(options.out, wanted.file);
      await writeFile(file, buildPackage(wanted, deployment));
      return { file, agent, flavour, appId: deployment.appIdOf(agent), version: deployment.appVersion };
    }),
  );

  const warnings = serverWarnings(config);
  if (options.json) return printJson({ packages, ready: missing.length === 0, missing, warnings });
  const built = packages.map(({ file }) => `Built ${file}`).join("\n");
  await print([built, readiness(missing), ...warnings].join("\n\n"));
}

function readiness(missing: readonly MissingValue[]): string {
  if (missing.length === 0) return "Ready to upload.";
  const lines = missing.map(
    ({ name, standIn, fix }) => `  ${name} is missing, and ${standIn} stands in.\n    ${fix}`,
  );
  return ["Not ready to upload:", ...lines].join("\n");
}
