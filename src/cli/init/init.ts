import {
  type Answers,
  type Given,
  parseAnswers,
  requiredFor,
  wantsContracts,
  wantsInbox,
} from "../../operator/init/answers.ts";
import { refuseExistingConfiguration, writeNewConfiguration } from "../../operator/init/init.ts";
import type { ReportOptions } from "../options.ts";
import { print, printJson } from "../output.ts";

export async function init(options: ReportOptions & Given): Promise<void> {
  // Checked first, so that nobody answers the questions for nothing.
  refuseExistingConfiguration(options.config);

  const mayAsk = process.stdin.isTTY && process.stdout.isTTY && !options.json;
  const isComplete = requiredFor(options).every((key) => options[key] !== undefined);
  const answers = parseAnswers(
    mayAsk && !isComplete ? await (await import("./questions.ts")).askForTheRest(options) : options,
  );

  const { files, imports, certificateEnds } = await writeNewConfiguration(options.config, answers);
  if (options.json) {
    return printJson({ files: files.map(({ path }) => path), registrations: imports, certificateEnds });
  }
  await print(
    [
      ...files.map(({ path, isSecret }) => `Wrote ${path}${isSecret ? " (secret)" : ""}`),
      `The certificate ends on ${certificateEnds}.`,
      "",
      "Next, import the registrations and consent to them, as an Entra administrator:",
      "",
      ...imports.flatMap(({ clientId, file }) => [
        `  az rest --method PATCH --url "${answers.graphUrl ?? "https://graph.microsoft.com"}/v1.0/applications(appId='${clientId}')" --headers Content-Type=application/json --body "@${file}"`,
        `  az ad app permission admin-consent --id ${clientId}`,
      ]),
      "",
      options.config === "gatehouse.yaml" ? "Then:" : `Then, giving each command --config ${options.config}:`,
      "",
      ...nextSteps(answers).map((step) => `  ${step}`),
    ].join("\n"),
  );
}

function nextSteps(answers: Answers): string[] {
  return [
    ...(wantsInbox(answers) ? ["List the working groups under inbox.groups."] : []),
    "Give the app the role fullcontrol on each site.",
    ...(wantsContracts(answers) ? ["gatehouse setup"] : []),
    ...(wantsInbox(answers) ? ["gatehouse setup --group ID"] : []),
    ...(answers.signInClientId ? ["gatehouse login"] : []),
    "gatehouse doctor, which names whatever is still missing",
  ];
}
