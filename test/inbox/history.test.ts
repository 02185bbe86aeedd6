import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { originOf } from "../../domain/inbox/firewall/origin.ts";
import { screen } from "../../domain/inbox/firewall/screen.ts";
import { mailOf } from "./bodies.ts";

const SUBJECTS = { fresh: "A request", reply: "RE: Access", forward: "FW: Access" };
const kindOf = (content: string) => (/<(?:div|p|blockquote)\b/.test(content) ? "html" : "text");
const read = (content: string, origin: keyof typeof SUBJECTS) =>
  screen(mailOf(kindOf(content), content, SUBJECTS[origin]));

const OLD = "Old <old@a.example>";
const OLD_HTML = "Old &lt;old@a.example&gt;";
const header = (from: string, sent: string, to: string, subject: string, when = "4.1.2027 10:00") =>
  `${from}: ${OLD}\n${sent}: ${when}\n${to}: Sam Roe\n${subject}: Access`;
const FIELDS_HTML = `<b>From:</b> ${OLD_HTML}<br><b>Sent:</b> 04 January 2027 10:00<br><b>To:</b> Sam<br><b>Subject:</b> Access`;

/** How mail programs forward a mail, whose text stands for BODY. */
const TEXT_FORWARDS = [
  `________________________________\n${header("From", "Sent", "To", "Subject")}\n\nBODY`,
  `-----Original Message-----\nFrom: Old [mailto:old@a.example]\nSent: Monday\n\nBODY`,
  `---------- Forwarded message ---------\n${header("From", "Date", "To", "Subject")}\n\nBODY`,
  `-------- Välitetty viesti --------\nAihe: \tAccess\nPäiväys: \tMon, 4 Jan 2027 10:00:00 +0100\nLähettäjä: \t${OLD}\n\nBODY`,
  `  ----- Mesaj redirecționat ----- De la: ${OLD}Către: Sam <sam@a.example>Trimis: 4 ianuarie 2027, 10:00:00Subiect: Access\n BODY`,
  `----- Ujumbe uliosambazwa ----- Kutoka: ${OLD}Kwa: Sam <sam@a.example>Imetumwa: 4 Januari 2027 10:00\nBODY`,
  `----- Forwarded by Sam Roe/UK/Fabrikam on 04/01/2027 10:00 -----\n\nFrom:\tOld/UK/Fabrikam\nTo:\tSam Roe/UK/Fabrikam\n\nBODY`,
  "From:\tOld/UK/Fabrikam\nTo:\tSam Roe/UK/Fabrikam\nDate:\t04/01/2027 10:00\nSubject:\tAccess\n\nBODY",
  `From:\n${OLD}\nTo:\nSam\nDate:\n04/01/2027 10:00\nSubject:\nAccess\n\nBODY`,
  `From: ${OLD}\nTo: a@a.example; b@a.example;\nc@a.example\nDate: Monday, 4 January 2027 at 10:00\nSubject: Access\nBODY`,
  `------- Forwarded Message -------\nFrom: ${OLD}\nDate: On Monday, January 4th, 2027 at 10:00\n\nBODY`,
  `============ Forwarded message ============\nFrom: ${OLD}\n\nBODY`,
  `------------------ 原始邮件 ------------------\n发件人: "Old"<old@a.example>;\n\nBODY`,
  `${header("差出人", "送信日時", "宛先", "件名", "2027年1月4日 10:00")}\n\nBODY`,
  `${header("寄件者", "寄件日期", "收件者", "主旨", "2027年1月4日 上午 10:00")}\n\nBODY`,
  `${header("보낸 사람", "보낸 날짜", "받는 사람", "제목", "2027년 1월 4일 오전 10:00")}\n\nBODY`,
  `${header("\u200fמאת", "\u200fנשלח", "\u200fאל", "\u200fנושא")}\n\nBODY`,
  `${header("من", "التاريخ", "إلى", "الموضوع", "٤ يناير ٢٠٢٧ ١٠:٠٠")}\n\nBODY`,
  `${header("Lähettäjä", "Päivämäärä", "Vastaanottaja", "Aihe", "4. tammikuuta 2027 klo 10.00")}\nBODY`,
  `________________\n${header("Oddi wrth", "Anfonwyd", "At", "Pwnc")}\n\nBODY`,
  `From ${OLD}\nDate Mon 04/01/2027 10:00\nTo Sam\nSubject Access\n\nBODY`,
  `Dr Old Middle Person (Group Technology, Northwind Traders Ltd) <old@a.example> schrieb am 4. Jan. 2027, 10:00:\nBODY`,
  `________________\nGan: Old\nAnfonwyd: 04 Ionawr 2027 10:00\nAt: Sam\nPwnc: Another subject\n\nBODY`,
  `Op 04-01-2027 10:00 heeft ${OLD} geschreven:\n\nBODY`,
  `2027. 01. 04. 10:00 időpontban ${OLD} ezt írta:\n\nBODY`,
  `${OLD} kirjoitti 4.1.2027 10.00:\n\nBODY`,
  `Dnia 04/01/2027, 10:00 użytkownik ${OLD} napisał:\n\nBODY`,
  `04.01.2027, 10:00 пользователь ${OLD} написал:\n\nBODY`,
  `Den 2027-01-04 10:00 skrev ${OLD} följande:\n\nBODY`,
  `在 2027/1/4 10:00，“Old”<old@a.example> 写入:\n\nBODY`,
  `2027년 1월 4일 (월) 오전 10:00, ${OLD}님이 작성:\n\nBODY`,
  `בתאריך יום ב׳, 4 בינו׳ 2027 ב-10:00 מאת ${OLD}:\n\nBODY`,
  `Ar 4 Ion 2027, am 10:00, ysgrifennodd ${OLD}:\n\nBODY`,
  "On Mon, 4 Jan 2027 at 10:00, Old Person with a long name <\nold@a.example>\nwrote:\n\nBODY",
];
const HTML_FORWARDS = [
  `<div style="border:none;border-top:solid #E1E1E1 1.0pt"><p>${FIELDS_HTML}</p></div><div>BODY</div>`,
  `<hr><div id="divRplyFwdMsg">${FIELDS_HTML}</div><div>BODY</div>`,
  `<div id="mail-editor-reference-message-container"><div>${FIELDS_HTML}</div><div>BODY</div></div>`,
  `<div class="gmail_quote"><div class="gmail_attr">---------- Forwarded message ---------<br>From: ${OLD_HTML}<br></div><br><div>BODY</div></div>`,
  `<div><br><blockquote type="cite"><div>Begin forwarded message:</div><div>${FIELDS_HTML}</div><div>BODY</div></blockquote></div>`,
  `<div class="yahoo_quoted"><div>----- Forwarded Message -----</div><div>${FIELDS_HTML}</div><div>BODY</div></div>`,
  `<div class="moz-forward-container">-------- Forwarded Message --------<table><tr><th>Subject:</th><td>Access</td></tr><tr><th>From:</th><td>${OLD_HTML}</td></tr></table><div>BODY</div></div>`,
  `<div class="protonmail_quote">------- Forwarded Message -------<br>${FIELDS_HTML}<br><blockquote class="protonmail_quote" type="cite">BODY</blockquote></div>`,
  `<hr id="zwchr"><div data-marker="__HEADERS__">${FIELDS_HTML}</div><div data-marker="__QUOTED_TEXT__">BODY</div>`,
  `<div><div>-------- Original message --------</div><div>From: ${OLD_HTML}</div></div><div>BODY</div>`,
  `<table><tr><td>From:</td><td>Old/UK/Fabrikam</td></tr><tr><td>Date:</td><td>04/01/2027 10:00</td></tr><tr><td>Subject:</td><td>Access</td></tr></table><hr><div>BODY</div>`,
  `<p style="margin-left:36pt">Op 04-01-2027 10:00 heeft ${OLD_HTML} geschreven:</p><div style="margin-left:36pt">BODY</div>`,
];
const forwarded = (form: string, body: string) =>
  (HTML_FORWARDS.includes(form) ? `<p>NEW</p>${form}` : `NEW\n\n${form}`).replace("BODY", () => body);

const QUOTED = [
  "NEW\n\nOn Mon, 4 Jan 2027 at 10:00, Old <old@a.example> wrote:\n> OLD",
  "NEW\n\nOn Mon, 4 Jan 2027 at 10:00, Old Person\n<old@a.example> wrote:\n\n> OLD",
  "On 4 Jan 2027, old@a.example wrote:\n> OLD\n\nNEW",
  "NEW\nOn 4 Jan 2027, old@a.example wrote:\nOLD",
  "NEW\n2027/1/4 Old <old@a.example>\n> OLD",
  "NEW\nAm 04.01.2027 um 10:00 schrieb Old <old@a.example>:\n> OLD",
  "NEW\n-----Original Message-----\nOLD",
  "NEW\n---------- Forwarded message ---------\nOLD",
  "NEW\nBegin forwarded message:\n\nOLD",
  "NEW\n________________\nFrom: Old\nSent: Monday\nTo: Inbox\n\nOLD",
  "NEW\nGesendet: Montag\nVon: old@a.example\nAn: Inbox\nBetreff: x\nOLD",
  "NEW\n*From:* old@a.example\n\nOLD",
  "NEW\nLähettäjä: Old <old@a.example>\nLähetetty: 4. tammikuuta 2027 10.00\nVastaanottaja: Inbox\nAihe: x\nOLD",
  "NEW\n보낸 사람: Old <old@a.example>\n보낸 날짜: 2027년 1월 4일 10:00\n받는 사람: Inbox\n제목: x\nOLD",
  "NEW\nOld/UK/Fabrikam wrote on 04/01/2027 10:00:00:\nOLD",
  "NEW\n>>> Old <old@a.example> 04/01/2027 10:00 >>>\nOLD",
  "NEW\n---- On Mon, 04 Jan 2027 10:00:00 +0000 Old <old@a.example> wrote ----\nOLD",
  "NEW\n2027年1月4日(月) 10:00 Old <old@a.example>:\nOLD",
  "NEW\n> Figures:\n> 4 OLD",
  "NEW\n> 1. OLD@a.example",
  `NEW\nBegin forwarded message:\n\n> From: ${OLD}\n> Date: 4 January 2027 at 10:00\n>\n> OLD`,
  `NEW-------- Original message --------From: ${OLD} Date: 04/01/2027 10:00 To: Sam\nOLD`,
  `NEW\nQuoting ${OLD}:\n\n> OLD`,
  "Monday, January 4, 2027, 10:00:00 AM, you wrote:\n\nOP> OLD\nOP>\n\nNEW",
  `NEW\n${OLD} kirjutas kuupäeval E, 4. jaanuar 2027 kell 10:00:\nOLD`,
  "NEW\nKimden: Person, Old\nGönderildi: 4 Ocak 2027 10:00\nKime: Roe, Sam\nKonu: x\nOLD",
  `NEW\n-------- Persiųstas laiškas --------\nTema: OLD\nLaikas: Mon, 4 Jan 2027 10:00:00 +0100\nSiuntėjas: ${OLD}\n\nx`,
  `NEW\n${OLD} ezt írta (időpont: 2027. jan. 4., H,\n10:00):\n\nOLD`,
  `NEW\n${OLD} schrieb am Mo., 4.\nJan. 2027, 10:00:\n\nOLD`,
  "NEW\nFrom: Old Person (Team 4)\nSent: 04 January 2027 10:00\nTo: Sam\nSubject: x\nOLD",
  "NEW<blockquote>OLD</blockquote>",
  '<blockquote type="cite">OLD</blockquote>NEW',
  '<div class="gmail_quote"><div class="gmail_attr">x</div><blockquote class="gmail_quote">OLD</blockquote><div>NEW</div></div>',
  '<div>NEW</div><hr><div id="divRplyFwdMsg">x</div><div>OLD</div>',
  "<p>NEW</p><div><p><b>From:</b> Old<br><b>Sent:</b> Monday<br><b>To:</b> Inbox</p></div><p>OLD</p>",
  '<div class="PlainText">NEW<br>\r\n&gt; OLD<br></div>',
  `<div class="moz-cite-prefix">On 04/01/2027 10:00, Old wrote:</div><blockquote type="cite">OLD</blockquote><p>NEW</p>`,
  `<div class="yahoo_quoted"><div>On Monday, 4 January 2027 at 10:00, ${OLD_HTML} wrote:</div><div>OLD</div></div><div>NEW</div>`,
];

const OWN_WORDS = [
  "Add these:\n--\nann@a.example\n________\nid,name",
  "Regards\nSam\n\nP.S. also bo@a.example",
  "As our director wrote:\nwe need two more people",
  "On Monday my manager wrote to say that we need cover, so:\nann@a.example",
  "bo@b.example wrote to ask for these two:\nann@a.example",
  "Email: ann@a.example\nStarts: 4 January 2027\nRole: Analyst\nOffice: Leeds",
  "Band,Rate\n< 60%,1\n> 60%,2\n>= £500,3",
  "From: January\nwe will send data monthly",
  "She covers for me.\nFrom: 1 March 2027\nTo: 30 June 2027\nSubject: API standards\nAdd ann@a.example",
  "Von: 1. März 2027\nBis: 30. Juni 2027\nBetreff: Vertretung\nann@a.example",
  "From: London\nTo: Paris\nDate: 4 March 2027 10:00\nAdd ann@a.example",
  "From: March\nTo: June\nSubject: cover\nAdd ann@a.example",
  "Her address changed.\nFrom: ann@old.example\nTo: ann@a.example",
  "Name: Ann Lee\nEmail: ann@a.example\nStart: 1 March 2027 09:00\nRole: Analyst",
  "Name: Ann Lee\nFrom: Fabrikam\nEmail: ann@a.example\nDate: 1 March 2027",
  "Subject: API standards\nDate: 4 March 2027 10:00\nPlease add ann@a.example",
  "Sam Roe\nT: +44 20 7946 0000\nE: sam@a.example <mailto:sam@a.example>\nA: 1 High Street\nHours: 09:00 to 17:00",
  "Before the meeting on 4 March 2027 at 10:00, please add:\nAnn <ann@a.example>\nBo <bo@a.example>",
  "On 4 March 2027 at 10:00 we meet, so please add\nAnn <ann@a.example> to these groups:\nTechnology",
  "----- New people -----\nAnn: ann@a.example\nBo: bo@a.example\nCy: cy@a.example",
  "From: Monday 1 March 2027 09:00\nTo: Friday 5 March 2027 17:00\nSubject: Access\nAdd ann@a.example",
  "As I wrote on 4 January 2027 at 10:00:\nplease add ann@a.example",
  "Ann <ann@a.example> starts on 1 March 2027 at 09:00.\nPlease add her",
  "*** Urgent *** Contact: Ann <ann@a.example>\nPlease add her",
  "Please add ann@a.example\n--------\nAnn Lee, Head of Data Standards\nLeeds",
  "By 4 March 2027 10:00, please add ann@a.example to these groups:\nTechnology",
  "I got your original message.\nPlease add ann@a.example",
];

describe("an earlier mail is history", () => {
  test.each([...TEXT_FORWARDS, ...HTML_FORWARDS])("%j", (form) => {
    const content = forwarded(form, "OLD");
    for (const origin of ["forward", "reply", "fresh"] as const) {
      const { text, history, doubtful } = read(content, origin);
      expect(text.replace(/[\s_]/g, "")).toBe("NEW");
      // With no "FW:" or "RE:", a form in an unknown language may be left in doubt.
      expect(origin === "forward" ? history : history + doubtful).toContain("OLD");
    }
  });

  test.each(QUOTED)("%j", (content) => {
    for (const origin of ["reply", "fresh"] as const) {
      const { text, history } = read(content, origin);
      expect([text.replace(/[\s_]/g, ""), history]).toEqual(["NEW", expect.stringContaining("OLD")]);
    }
  });
});

describe("the sender's own words are new", () => {
  test.each(OWN_WORDS)("%j", (content) => {
    for (const origin of ["fresh", "reply"] as const) expect(read(content, origin).text).toBe(content);
  });

  test.each([
    ['<p>One</p><div class="gmail_quote"><div>Two</div></div>', "fresh", "One\nTwo"],
    [`On 4 Jan 2027, ${OLD} wrote:\n> Who?\nOne\n> Where?\nTwo`, "reply", "One\n\nTwo"],
    [
      `One\nForwarded message:\n\n> ${header("From", "Date", "To", "Subject").replaceAll("\n", "\n> ")}\n> Old\n\nTwo`,
      "forward",
      "One\n\nTwo",
    ],
    [`One\nNote: two\n${header("From", "Sent", "To", "Subject")}\nOld`, "forward", "One\nNote: two"],
    [
      `One\n----------\nTwo\n\n${header("From", "Sent", "To", "Subject")}\nOld`,
      "forward",
      "One\n----------\nTwo",
    ],
    [
      `We meet on 4 March 2027\nOn 4 Jan 2027 at 10:00, ${OLD} wrote:\n> Old`,
      "reply",
      "We meet on 4 March 2027",
    ],
    [
      "From: Sam Roe <sam@a.example>\nSubject: A memo\nOne",
      "fresh",
      "From: Sam Roe <sam@a.example>\nSubject: A memo\nOne",
    ],
    [
      `Add ann@a.example from 1 March 2027\n${OLD} wrote:\n> Old`,
      "reply",
      "Add ann@a.example from 1 March 2027",
    ],
    ["> Who?\n2027: Ann <ann@a.example>\n> Where?", "reply", "2027: Ann <ann@a.example>"],
    ["One, with the old mail deleted", "forward", "One, with the old mail deleted"],
  ] as const)("%j", (content, origin, text) =>
    expect(read(content, origin)).toMatchObject({ text, doubtful: "" }),
  );
});

test.each([
  ['<p>NEW</p><div class="gmail_quote"><div>MAYBE</div></div>', "forward"],
  ['<p>NEW</p><div class="gmail_quote"><div>MAYBE</div></div>', "reply"],
  ["<p>NEW</p><blockquote>MAYBE ann@a.example</blockquote>", "fresh"],
  ["<p>NEW</p><hr><p>MAYBE</p>", "forward"],
  ["NEW\n--- Neges a anfonwyd ymlaen ---\nMAYBE", "forward"],
  [`NEW\n${OLD}\n04/01/2027 10:00\n\nTo\nSam\nMAYBE`, "reply"],
  [`NEW\nAr 04/01/2027 ysgrifennodd ${OLD}:\nMAYBE`, "fresh"],
  ['<p>NEW</p><div class="yahoo_quoted"><p>4 Ionawr 2027, ysgrifennodd Old:</p>MAYBE</div>', "fresh"],
  [`NEW\n${OLD}, 4 Jan 2027 10:00\nMAYBE\n-----Original Message-----\nOlder`, "forward"],
  ["NEW\nOld wrote:\nMAYBE", "reply"],
  ['NEW\nAnn (ann@a.example) wrote:\n"Can I join?"\n\nMAYBE', "fresh"],
  ["NEW\nFrom: Finance\nSent: her form last week\nEmail: ann@a.example\nMAYBE", "fresh"],
  [
    "NEW\nName: Ann\nJoins: 1 March 2027 09:00\nEmail: ann@a.example\nManager: bo@a.example\nMAYBE",
    "forward",
  ],
  ["NEW\nOn Monday our director wrote:\nWe need cover.\n\nMAYBE", "reply"],
  ["NEW\n4 Jan 2027, 10:00 by old@a.example:\nMAYBE", "fresh"],
  ["NEW\nOld, 4 Ionawr 2027 10:00:\nMAYBE", "forward"],
  ["<p>NEW</p><hr><p>Old Person, Jan 4, 2027, 10:00 GMT</p><p>MAYBE</p>", "reply"],
  [
    `NEW\n----- Forwarded message from ${OLD} -----\nOld\n----- End forwarded message -----\nMAYBE`,
    "forward",
  ],
  [`NEW\n${OLD}, 4 Jan 2027 10:00\nMAYBE`, "forward"],
  ["NEW\nName: Ann <ann@a.example>\nStart: 1 March 2027 09:00\nRole: MAYBE", "fresh"],
  ["NEW\nPlease add Ann <ann@a.example> by 4 March 2027 10:00 to these groups:\nMAYBE", "fresh"],
  [`NEW\n${header("From", "Sent", "To", "Subject")}\n\n> Old\n\nMAYBE`, "reply"],
] as const)("%j is doubtful in a %s", (content, origin) => {
  expect(read(content, origin)).toMatchObject({ text: "NEW", doubtful: expect.stringContaining("MAYBE") });
});

test("a list that the sender of a reply sets off with quote marks is doubtful", () => {
  expect(read(`Add these:\n> ann@a.example\n\nOn 4 Jan 2027, ${OLD} wrote:\n> Who?`, "reply")).toMatchObject({
    text: "Add these:",
    doubtful: "> ann@a.example",
    history: expect.stringContaining("Who?"),
  });
});

test.each([
  ["Access", {}, "fresh"],
  ["Redir.: Access", {}, "forward"],
  ["Request: access", {}, "fresh"],
  ["Access", { references: "<a@a.example>" }, "reply"],
  ["RE: FW: Access", {}, "reply"],
  ["[EXTERNAL] WG: Access", { "in-reply-to": "<a@a.example>" }, "forward"],
  ["转发：Access", {}, "forward"],
  ["Access", { "x-forwarded-message-id": "<a@a.example>" }, "forward"],
])("a mail with the subject %j and headers %j began as a %s", (subject, headers, origin) => {
  expect(originOf(mailOf("text", "", subject, headers))).toBe(origin);
});

describe("properties", () => {
  const SEEDED = { seed: 1, numRuns: 1_000 };
  const origin = fc.constantFrom("fresh", "reply", "forward" as const);
  const textLine = fc.constantFrom(
    ...[...TEXT_FORWARDS, ...QUOTED, ...OWN_WORDS]
      .filter((form) => kindOf(form) === "text")
      .flatMap((form) => form.split("\n")),
    "¤",
    "> ¤",
    "\u202e¤",
  );
  const text = fc.array(textLine, { maxLength: 15 }).map((lines) => lines.join("\n"));
  const element = fc.constantFrom(
    "<div>§</div>",
    "§<br>",
    "<hr>§",
    "<blockquote>§</blockquote>",
    '<div class="gmail_quote">§</div>',
    '<div class="gmail_attr">§</div>',
    "<table><tr><td>§</td></tr></table>",
    "<b hidden>§</b>",
    "<details>§</details>",
    ...["color:white", "background:url(a)", "font-size:0", "font-size:9pt"].map(
      (style) => `<div style="${style}">§</div>`,
    ),
    ...HTML_FORWARDS.map((form) => form.replace("BODY", "§")),
  );
  const { markup } = fc.letrec<{ markup: string }>((tie) => ({
    markup: fc.oneof(
      { maxDepth: 4 },
      fc.constant("¤"),
      fc
        .array(fc.tuple(element, tie("markup")), { minLength: 1, maxLength: 3 })
        .map((all) => all.map(([outer, inner]) => outer.replace("§", inner)).join("")),
    ),
  }));
  const characters = (all: string) => Array.from(all.replace(/[\s\u200f\u202e]/g, "")).sort();

  test("plain text is never lost", () => {
    const property = fc.property(text, origin, (content, began) => {
      const { text, doubtful, history } = read(content, began);
      expect(characters(text + doubtful + history)).toEqual(characters(content));
    });
    fc.assert(property, SEEDED);
  });

  test("HTML text is new, history, doubtful or counted as hidden", () => {
    const property = fc.property(markup, origin, (content, began) => {
      const { text, doubtful, history, hiddenCharacters } = read(`<div>${content}</div>`, began);
      const written = content.replace(/<[^>]*>/g, "").replace(/&[^;]*;/g, "&");
      expect(characters(text + doubtful + history).length + hiddenCharacters).toBe(
        characters(written).length,
      );
    });
    fc.assert(property, SEEDED);
  });

  test.each([
    ["text", TEXT_FORWARDS, text.map((body) => `${body}\n¤`)],
    ["HTML", HTML_FORWARDS, markup],
  ] as const)("forwarding a mail as %s never makes its text new", (_kind, forms, body) => {
    const property = fc.property(fc.constantFrom(...forms), body, (form, content) => {
      expect(read(forwarded(form, content), "forward").text.replace(/[\s_]/g, "")).toBe("NEW");
    });
    fc.assert(property, SEEDED);
  });
});
