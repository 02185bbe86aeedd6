import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import { findByLabel } from "../contracts/columns.ts";
import { listPath } from "../contracts/list.ts";
import { type Collection, withQuery } from "../odata.ts";
import { ifFound, type Written } from "../requests.ts";
import type { Headers, Service } from "../service.ts";
import { type Column, columnsOf, type ListKey } from "./columns.ts";
import { type FieldDefinition, FORMS, isOnForm, schemaXml, whyUnusable } from "./fields.ts";
import { applyChanges, type Change, isUnfinished, type SetupRun, type SetupStep } from "./steps.ts";

const GENERIC_LIST_TEMPLATE = 100;
const DOCUMENT_LIBRARY_TYPE = 1;
/** Add the column to the default content type (1) and the default view (16), and keep its internal name (8). */
const CREATION_OPTIONS = 1 | 8 | 16;

/** Every new list has this column. A dry run uses it to plan a list that does not exist yet. */
const TITLE: FieldDefinition = {
  Id: "",
  InternalName: "Title",
  Title: "Title",
  TypeAsString: "Text",
  Indexed: false,
  SchemaXml: "",
};

interface ExistingList {
  readonly title: string;
  readonly fields: readonly FieldDefinition[];
  readonly contractsId: string | undefined;
  readonly post: (path: string, body?: object, headers?: Headers) => Promise<Written>;
}

/** Creates a list, or adds what it lacks. */
export async function provisionList(
  run: SetupRun,
  config: ContractsConfig,
  key: ListKey,
): Promise<SetupStep[]> {
  const creation = await applyChanges(run, () => listChanges(run.site, config.lists[key], key));
  if (creation.some(isUnfinished)) return creation;
  return [...creation, ...(await applyChanges(run, () => columnChanges(run, config, key)))];
}

function findList(site: Service, title: string): Promise<{ Id: string; BaseType: number } | undefined> {
  return ifFound(site.get(withQuery(listPath(title), { $select: "Id,BaseType" })));
}

async function listChanges(site: Service, title: string, key: ListKey): Promise<Change[]> {
  const action = `Create the list ${title}`;
  const found = await findList(site, title);
  if (found?.BaseType === DOCUMENT_LIBRARY_TYPE) {
    return [{ action, obstacle: `A document library has that name. Set contracts.lists.${key} to another.` }];
  }
  const body = { Title: title, BaseTemplate: GENERIC_LIST_TEMPLATE };
  return found ? [] : [{ action, apply: () => site.write({ method: "POST", path: "web/lists", body }) }];
}

async function columnChanges(
  { site, dryRun, onlyNeeded }: SetupRun,
  config: ContractsConfig,
  key: ListKey,
): Promise<Change[]> {
  const title = config.lists[key];
  const fieldsPath = `${listPath(title)}/fields`;
  const columns = columnsOf(key, config);
  const looksUp = columns.some(({ kind }) => kind === "contract");
  const [fields, contracts] = await Promise.all([
    ifFound(site.get<Collection<FieldDefinition>>(fieldsPath)),
    looksUp ? findList(site, config.lists.contracts) : undefined,
  ]);
  const hasTarget = contracts ? contracts.BaseType !== DOCUMENT_LIBRARY_TYPE : dryRun;
  const list: ExistingList = {
    title,
    // Computed columns, such as the linked title, only repeat the labels of others.
    fields: fields?.value.filter((field) => field.TypeAsString !== "Computed") ?? [TITLE],
    contractsId: contracts?.Id.toLowerCase(),
    post: (path, body, headers) => site.write({ method: "POST", path: fieldsPath + path, body, headers }),
  };

  return columns.flatMap((column): Change[] => {
    const field = list.fields.find(({ InternalName }) => InternalName === column.name);
    if (field) return fieldChanges(list, column, field);
    const action = `Add the column ${title}.${column.name}`;
    // An empty second column would hide the data that people keep in the first.
    const namesake = findByLabel(column.name, list.fields);
    if (namesake) {
      const obstacle = `The column "${namesake.Title}" looks like it. To use that one, set ${column.setting} to ${namesake.InternalName}.`;
      return [{ action, obstacle }];
    }
    if (onlyNeeded && column.isOptional) return [];
    if (column.kind === "contract" && !hasTarget) {
      return [{ action, obstacle: `The list ${config.lists.contracts} must be created first.` }];
    }
    const parameters = { SchemaXml: schemaXml(column, list.contractsId), Options: CREATION_OPTIONS };
    return [{ action, apply: () => list.post("/CreateFieldAsXml", { parameters }) }];
  });
}

function fieldChanges(
  { title, contractsId, post }: ExistingList,
  column: Column,
  field: FieldDefinition,
): Change[] {
  const name = `${title}.${column.name}`;
  const fault = whyUnusable(column, field, contractsId);
  if (fault) {
    const obstacle = `${fault} Change it in the list's settings, or set ${column.setting} to another name.`;
    return [{ action: `Use the column ${name}`, obstacle }];
  }

  const path = `(guid'${field.Id}')`;
  const changes: Change[] = [];
  if (column.indexed && !field.Indexed) {
    changes.push({
      action: `Index ${name}`,
      apply: () => post(path, { Indexed: true }, { "x-http-method": "MERGE" }),
    });
  }
  for (const form of FORMS) {
    if (!column.offForms || !isOnForm(field, form)) continue;
    const action = `Hide ${name} from the ${form === "ShowInNewForm" ? "new" : "edit"} form`;
    changes.push({ action, apply: () => post(`${path}/Set${form}(false)`) });
  }
  return changes;
}
