import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { groupMentionsIn } from "../../domain/inbox/group-names.ts";
import { chosenGroups, groupEvidenceOf, impliedGroupId } from "../../domain/inbox/group-resolution.ts";
import { invitedAccount, supportedParticipants } from "../../domain/inbox/participants.ts";
import { supportedPassage } from "../../domain/inbox/passage.ts";
import type { Register } from "../../domain/inbox/register.ts";

const groups: Register = [
  { id: "finance", name: "Finance and Banking", aliases: ["finance", "banking"], status: "planned" },
  { id: "tech", name: "Technology", aliases: ["technical working group"], status: "planned" },
  { id: "proptech", name: "Property Technology", aliases: ["proptech"], status: "planned" },
];

function outcomeOf(decide: () => unknown) {
  try {
    return decide();
  } catch (error: any) {
    return error.code;
  }
}

describe("participants", () => {
  const confirm = (proposed: string, text: string, recipients: { address: string; name: string }[] = []) =>
    outcomeOf(() => {
      const evidence = { from: { address: "sam@a.example", name: "Sam Roe" }, text, subject: "", recipients };
      const context = {
        ownAddresses: ["inbox@own.example"],
        groups,
        knownDomains: ["fabrikam.example", "branch1.example"],
      };
      const [{ person, doubt }] = supportedParticipants([proposed], [evidence], context) as [any];
      return doubt ? "confirm" : person;
    });

  test.each([
    "ann@a.example",
    "Add ANN@A.Example.",
    "(ann@a.example), and",
    "Ann <ann@a.example>",
    "'ann@a.example'",
    "-ann@a.example",
    "Add _ann@a.example_ please",
    "Ann,https://a.example,ann@a.example",
    "two more...ann@a.example",
    "bo@b.example;ann@a.example",
    "mailto:ann@a.example",
    "请添加ann@a.example谢谢",
    "joann@a.example and ann@a.example",
  ])("%j gives the address", (text) =>
    expect(confirm("ann@a.example", text)).toMatchObject({ address: "ann@a.example" }),
  );

  test.each([
    "joann@a.example",
    "jo.ann@a.example",
    "jo-ann@a.example",
    "o'ann@a.example",
    "_ann@a.example",
    "éann@a.example",
    "ann@a.example.org",
    "ann@a.example-corp.org",
    "ann@a.examples",
    "ann@a.example@evil.example",
    "https://b.example/?user=ann@a.example",
    "https://b.example/users/ann@a.example/profile",
    "ann at a.example",
    "аnn@a.example",
  ])("%j does not", (text) => expect(confirm("ann@a.example", text)).toBe("address_not_in_message"));

  test.each([
    ["Add ann@a.example. Leave out bob@a.example, who is away.", "bob@a.example"],
    ["Add ann@a.example. Leave bob@a.example out for now.", "bob@a.example"],
    ["Add ann@a.example, and skip bob@a.example.", "bob@a.example"],
    ["Do NOT add Bob (bob@a.example) after all, add Ann instead: ann@a.example", "bob@a.example"],
    ["Please don’t add\nbob@a.example\nAdd ann@a.example", "bob@a.example"],
    ["Add ann@a.example, but not bob@a.example.", "bob@a.example"],
    ["Add ann@a.example instead of bob@a.example", "bob@a.example"],
    ["Add ann@a.example. bob@a.example should not be added.", "bob@a.example"],
    ["Bob (bob@a.example) has left. Please replace him with Ann, ann@a.example", "bob@a.example"],
    ["Add ann@a.example, she doesn't have access.\n\nThanks\nSam\nPA: bob@a.example", "bob@a.example"],
    ["Add ann@a.example\nSam Roe | Director\nE: bob@a.example", "bob@a.example"],
    ["Add ann@a.example\n\nIf you are not the intended recipient, tell bob@a.example", "bob@a.example"],
    ["Add ann@a.example and bob@fabrikan.example", "bob@fabrikan.example"],
    ["Add ann@a.example and bob@fabrikarn.example", "bob@fabrikarn.example"],
    ["Add ann@a.example and bob@farbikam.example", "bob@farbikam.example"],
  ])("%j supports Ann, and leaves %s to be confirmed", (text, other) => {
    expect([confirm("ann@a.example", text), confirm(other, text)]).toEqual([
      { address: "ann@a.example", name: "" },
      "confirm",
    ]);
  });

  test("a numbered domain is no slip of its neighbour", () => {
    expect(confirm("bo@branch2.example", "Add bo@branch2.example")).toMatchObject({ name: "" });
  });

  test("the monitored mailbox is never a participant", () => {
    expect(confirm("inbox@own.example", "Add inbox@own.example")).toBe("address_not_in_message");
  });

  test.each([
    ["Ann Smith", "Please add Ann Smith (cc).", true],
    ["Smith, Ann", "please add ann smith", true],
    ["Dr Ann Smith (Fabrikam)", "Please add Ann, copied in.", true],
    ["", "Please add Ann Smith", true],
    ["Ann Smith", "Please add my colleague in cc.", false],
    ["Ann Smith", "Please add Ann Jones.", false],
    ["Ann Smith", "Please add Annabel.", false],
    ["Ann Smith", "Please add ann@b.example", false],
    ["Sam Lee", "Please add Bo.\nSam", false],
    ["Please", "Please add Bo.", false],
    ["Technology Team", "Add Bo to Technology today", false],
  ])("someone in Cc as %j, with the text %j: %s", (name, text, counts) => {
    const outcome = confirm("ann.smith@a.example", text, [{ address: "ann.smith@a.example", name }]);
    expect(outcome).toEqual(counts ? { address: "ann.smith@a.example", name: "" } : "confirm");
  });

  test.each([
    ["Siobhán O'Neill", "Siobhán O’Neill, s@a.example", "Siobhán O'Neill"],
    ['"Lee, Ann"', "Lee, Ann <s@a.example>", "Lee, Ann"],
    ["Ann Lee", "Ann\tLee\ts@a.example", "Ann Lee"],
    ["Chief Executive", "s@a.example", ""],
    ["visit evil.example/now", "visit evil.example/now s@a.example", ""],
  ])("the name %j beside %j", (name, text, kept) => {
    expect(confirm(`${name} <s@a.example>`, text)).toEqual({ address: "s@a.example", name: kept });
  });

  test.each(["ann", "a@b", "a@a.example, b@a.example", "<a@a.example> <b@a.example>"])(
    "%j is no address",
    (written) => {
      expect(confirm(written, written)).toBe("invalid_input");
    },
  );
});

describe("passages", () => {
  test("what is stored is the requester's own spacing", () => {
    expect(supportedPassage("id name 1 Ann", [{ text: "Data:\n\nid\tname\n1   Ann\n\nBye" }]).text).toBe(
      "id\tname\n1   Ann",
    );
  });

  test("whatever is proposed, only a piece of the text comes back", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "\n"), maxLength: 12 });
    const property = fc.property(text, text, (proposed, written) => {
      const passage = outcomeOf(() => supportedPassage(proposed, [{ text: written }]).text);
      fc.pre(passage !== "text_not_in_message");
      expect(written).toContain(passage);
      expect(passage.split(/\s+/)).toEqual(proposed.trim().split(/\s+/));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("groups", () => {
  const mentions = (text: string) =>
    groupMentionsIn(
      { from: { address: "sam@a.example", name: "Roe, Sam" }, subject: "", text },
      groups,
      "Contoso",
    );

  test.each([
    ["the TECHNOLOGY group", ["tech"]],
    ["Finance & Banking", ["finance"]],
    ["the technical working-group", ["tech"]],
    ["Property Technology", ["proptech"]],
    ["Property\nTechnology", ["proptech"]],
    ["Property Technology and Technology", ["proptech", "tech"]],
    ["ann@technology.example, https://a.example/finance, biotechnology", []],
  ])("%j names %j", (text, mentioned) => expect(mentions(text).mentioned.toSorted()).toEqual(mentioned));

  test.each([
    ["Add Ann.", [], ["tech"], "tech"],
    ["Add Ann.", [], ["tech", "finance"], "group_unclear"],
    ["Add Ann.", ["finance"], ["tech", "finance"], "finance"],
    ["Add Ann to the working group.", [], ["tech"], "tech"],
    ["Add Ann to the Contoso working group.", [], ["tech"], "tech"],
    ["Add Ann to the Technology working group.", [], ["tech", "finance"], "tech"],
    ["Add Ann to the Finance working group.", [], ["tech"], "group_unclear"],
    ["Add Ann to the Finance WG.", ["tech"], ["tech", "finance"], "group_unclear"],
    ["Add Ann to the Marketing working group.", [], ["tech"], "group_unclear"],
    ["Add Ann to the PropTech and Technology working groups.", [], ["tech"], "group_unclear"],
    ["Add Ann to the Finance and Technology working groups.", [], ["tech", "finance"], "group_choice"],
    ["Add Ann to the surveyors’ group.", [], ["tech"], "group_unclear"],
    ["Add Ann to the group for surveyors.", [], ["tech"], "group_unclear"],
    ["Add Ann to the steering committee.", [], ["tech"], "group_unclear"],
    ["Add Ann to the legal team.", [], ["tech"], "group_unclear"],
    ["Add Ann to the other group.", [], ["tech"], "group_unclear"],
    ["Add Ann to Finance.", [], ["tech"], "group_unclear"],
    ["Ann toevoegen aan de werkgroep Financiën?", [], ["tech"], "group_unclear"],
    ["Bitte Ann in die Finanzgruppe aufnehmen.", [], ["tech"], "group_unclear"],
    ["Ajoutez Ann au groupe de travail Juridique.", [], ["tech"], "group_unclear"],
    ["Hi team, add Ann from our data team to the group.", [], ["tech"], "tech"],
    ["Get Ann onto the Teams site. She is in the finance team.", [], ["tech"], "tech"],
    ["Add Ann of Fabrikam Group to the same group.", [], ["tech"], "tech"],
    ["Bitte Ann in die Arbeitsgruppe aufnehmen.", [], ["tech"], "tech"],
    ["Add Ann.\nSam\nHead of Finance", [], ["tech"], "tech"],
    ["Add Ann.\n\nSam Roe\nDeputy Chair, Finance Working Group", [], ["tech"], "tech"],
    ["Add Ann.\nCordialement\nSam Roe\nMember of the Finance Working Group", [], ["tech"], "tech"],
    ["Please add Ann and\nSam Roe\nto the Finance working group", [], ["tech"], "group_unclear"],
    ["Please add our new\nManager to the Finance working group", [], ["tech"], "group_unclear"],
    ["Add Ann.\nKind regards,\nSam\nChair, Finance Working Group", [], ["tech"], "tech"],
    ["Add Ann.\nThanks\nSam\nP.S. to the Finance working group", [], ["tech"], "group_unclear"],
  ])("%j, invited to %j, member of %j: %s", (text, invitedTo, memberOf, expected) => {
    expect(
      outcomeOf(() =>
        impliedGroupId(groupEvidenceOf(mentions(text), undefined, false), { invitedTo, memberOf }),
      ),
    ).toBe(expected);
  });

  test.each([
    ["Add Ann to the Technology and PropTech working groups.", ["tech", "proptech"]],
    ["Add Ann to the Technology working group, not the PropTech working group.", ["tech"]],
  ])("a planned group that is asked for cannot be left out: %j", (text, expected) => {
    const chosen = chosenGroups(["tech"], groupEvidenceOf(mentions(text), undefined, false), groups);
    expect(chosen.map(({ id }) => id)).toEqual(expected);
  });

  test("a job title under an answer is no answer", () => {
    const wishes = groupEvidenceOf(
      mentions("The usual one.\nSam\nHead of Finance"),
      groupEvidenceOf(mentions("Add Ann"), undefined, false),
      true,
    );
    const context = { invitedTo: [], memberOf: ["tech", "finance"] };
    expect(outcomeOf(() => impliedGroupId(wishes, context))).toBe("group_unclear");
  });

  test("an answer's group replaces the earlier one", () => {
    const wishes = groupEvidenceOf(
      mentions("Finance, sorry."),
      groupEvidenceOf(mentions("the Technology working group"), undefined, false),
      true,
    );
    expect(wishes.mentions.mentioned).toEqual(["finance"]);
    expect(impliedGroupId(wishes, { invitedTo: ["tech"], memberOf: ["tech", "finance"] })).toBe("finance");
  });
});

test.each([
  ["ours", true, "ours"],
  ["ours", false, undefined],
  [undefined, true, undefined],
])(
  "of two accounts, having invited %s, with the other pending: %s, the one used is %s",
  (invitedId, isPending, used) => {
    const accounts = [
      { id: "other", isPending },
      { id: "ours", isPending: false },
    ];
    expect(invitedAccount(accounts, invitedId)?.id).toBe(used);
  },
);
