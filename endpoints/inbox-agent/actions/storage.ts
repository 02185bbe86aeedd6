import { storedName } from "../../../domain/inbox/attachments/file-names.ts";
import type { Step } from "../../../domain/inbox/case.ts";
import { oneLine } from "../../../domain/inbox/firewall/characters.ts";
import { filesStoredReply } from "../../../domain/inbox/replies/mails.ts";
import { waiting } from "../../../domain/tool-error.ts";
import { allFinished } from "../all-finished.ts";
import type { StoredFile } from "../workspace-ports.ts";
import type { Decision, Ending } from "./decision.ts";
import type { Filing, StoragePlan } from "./storage-plan.ts";
import { recordSteps, reply, type Work } from "./work.ts";

interface Resource {
  readonly name: string;
  readonly result: Step["result"];
  readonly reason?: string;
}

type Upload = Extract<Filing, { kind: "new" }>;

const LONGEST_NAME = 255;

export function storage(plan: StoragePlan, impliedGroupId: string | undefined): Decision {
  return {
    steps: plan.filings.map(({ key }) => key),
    personalData: { impliedGroupId },
    preview: () => ({
      groupId: plan.folder.group.id,
      domain: plan.folder.domain,
      resources: resourcesOf(plan, new Map()),
    }),
    run: (work) => run(plan, work),
  };
}

async function run(plan: StoragePlan, work: Work): Promise<Ending> {
  const { folder, filings } = plan;
  const taken = [...plan.taken];
  const stored = await allFinished(
    uploadsOf(plan).map(async (upload) => {
      const name = storedName(upload.name, { folderPath: folder.path, taken, at: work.ports.now() });
      taken.push(name);
      return [upload.hash, await store(upload, name, plan, work)] as const;
    }),
  );
  work.gate = "postcondition_readback";
  for (const filing of filings) {
    if (filing.kind === "present" && filing.isOurs) await noteStored(filing, filing.file, plan, work);
  }

  const resources = resourcesOf(plan, new Map(stored));
  const news = filings.flatMap(({ key, kind }, at) => {
    const resource = resources[at];
    return resource && kind !== "earlier" ? { key, ...resource } : [];
  });
  const namesOf = (wanted: Resource["result"]): string[] =>
    news.filter(({ result }) => result === wanted).map(({ name }) => name);
  const html = filesStoredReply(work.ports.settings, {
    groupName: folder.group.name,
    domain: folder.domain,
    stored: namesOf("stored"),
    alreadyStored: namesOf("duplicate"),
    notStored: news.flatMap(({ name, reason }) => (reason === undefined ? [] : { name, reason })),
  });
  await reply(work, news.map(({ key }) => key).toSorted(), html);
  await recordSteps(
    work,
    Object.fromEntries(news.map(({ key, result }) => [key, { result, isReported: true }])),
  );
  return { report: { groupId: folder.group.id, domain: folder.domain, resources } };
}

/** A file attached twice is stored once. */
function uploadsOf({ filings }: StoragePlan): Upload[] {
  const fresh = filings.filter((filing) => filing.kind === "new");
  return fresh.filter((filing) => fresh.find(({ hash }) => hash === filing.hash) === filing);
}

async function store(upload: Upload, name: string, plan: StoragePlan, work: Work): Promise<StoredFile> {
  const { notes, workspace } = work.ports;
  const place = [plan.folder.group.id, plan.folder.domain];
  await notes.set("fileName", [...place, name.toLowerCase()], upload.hash, "temporary");
  await notes.set(
    "file",
    [...place, upload.hash],
    { by: `${work.caseRecord.key} ${upload.key}`, name },
    "temporary",
  );

  const file = await workspace.files.upload(plan.folder, name, upload.bytes);
  if (file === "name_taken") {
    await notes.remove("file", [...place, upload.hash]);
    throw waiting(
      "name_taken",
      "Someone has just stored a file of the same name. Repeat this call to keep both.",
    );
  }
  await noteStored(upload, file, plan, work);
  return file;
}

function noteStored(
  { key, hash }: Pick<Upload, "key" | "hash">,
  { id: itemId }: StoredFile,
  { folder }: StoragePlan,
  { caseRecord, ports }: Work,
): Promise<void> {
  return ports.notes.set(
    "file",
    [folder.group.id, folder.domain, hash],
    { by: `${caseRecord.key} ${key}`, itemId },
    "lasting",
  );
}

/** One for each filing. What is in the folder goes by the name it has there. */
function resourcesOf(plan: StoragePlan, stored: ReadonlyMap<string, StoredFile>): Resource[] {
  const uploads = uploadsOf(plan);
  return plan.filings.map((filing): Resource => {
    const name = oneLine(filing.name, LONGEST_NAME);
    switch (filing.kind) {
      case "earlier":
        return { name, result: filing.step.result === "stored" ? "duplicate" : filing.step.result };
      case "objected":
        return {
          name,
          result: filing.verdict.verdict === "reject" ? "rejected" : "review",
          reason: filing.verdict.reason,
        };
      case "present":
        return filing.isOurs ? { name: filing.file.name, result: "stored" } : { name, result: "duplicate" };
      case "new":
        return uploads.includes(filing)
          ? { name: stored.get(filing.hash)?.name ?? name, result: "stored" }
          : { name, result: "duplicate" };
    }
  });
}
