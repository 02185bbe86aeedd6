import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitHistory } from "../../domain/inbox/firewall/quotes.ts";
import { screen } from "../../domain/inbox/firewall/screen.ts";
import { mailOf } from "./bodies.ts";

const html = (content: string) => screen(mailOf("html", content));
const plain = (content: string) => screen(mailOf("text", content));

describe("hidden text", () => {
  test.each([
    ...[
      "display:none",
      "DISPLAY : NONE !important",
      "display:/* */none",
      "d\\69splay:none",
      "visibility:hidden",
      "mso-hide:all",
      "opacity:0",
      "opacity:5%",
      "font-size:0",
      "font-size:1px",
      "font-size:2pt",
      "font-size:0.01em",
      "font-size:calc(0px)",
      "font:0/0 a",
      "font:700 1px Arial",
      "color:white",
      "color:#FFF",
      "color:#fefefe",
      "color:rgb(255 255 255)",
      "color:rgba(0,0,0,0)",
      "color:hsl(0,0%,100%)",
      "color:transparent",
      "color:#123456;background:#123456",
      "background-color:black",
      "--ink:#fff;color:var(--ink)",
      "max-height:0;overflow:hidden",
      "height:0;overflow:hidden",
      "width:1px;overflow:hidden",
      "position:absolute;left:-9999px",
      "text-indent:-100em",
      "margin-left:-2000px",
      "clip:rect(0,0,0,0)",
      "clip-path:inset(100%)",
      "transform:scale(0)",
      "transform:translateX(-9999px)",
      "filter:opacity(0)",
    ].map((style) => `<div style="${style}">SECRET</div>`),
    "<div hidden><b>SECRET</b></div>",
    "<!-- SECRET -->",
    "<!--[if mso]>SECRET<![endif]-->",
    "<script>SECRET</script>",
    "<template>SECRET</template>",
    "<title>SECRET</title>",
    "<details>SECRET</details>",
    '<img alt="SECRET" title="SECRET">',
    '<a href="https://a.example/SECRET">link</a>',
    '<a href="mailto:SECRET@a.example"></a>',
    '<a href="mailto:SECRET@a.example">.</a>',
    '<a href="mailto:SECRET@a.example"><span hidden>Ann</span></a>',
    '<a href="mailto:SECRET@a.example">ann@a.example</a>',
    '<a href="mailto:ann@a.example?cc=SECRET@a.example">Ann</a>',
    '<font color="#ffffff">SECRET</font>',
    '<table bgcolor="000000"><tr><td>SECRET</td></tr></table>',
    '<p style="color:darkblue;background:darkblue">SECRET</p>',
    '<div bgcolor="black" style="color:white">SECRET</div>',
    '<div style="font-size:0"><span style="font-size:2em">SECRET</span></div>',
    '<style>.x{display:none}</style><p class="a X">SECRET</p>',
    '<p id="x">SECRET</p><style><!-- #x{color:white} --></style>',
    "<style>div > i:last-child, q{font-size:0}</style><div><i>SECRET</i></div>",
    "<style>@media screen{[data-x]{display:none}}</style><p data-x>SECRET</p>",
    '<style>}} p{color} .x{display:none</style><p class="x">SECRET</p>',
    '<style>.x{display:none!important}</style><p class="x" style="display:block">SECRET</p>',
    `<style>.y{content:"/*"} .x{display:none}</style><p class="x">SECRET</p>`,
  ])("%s", (markup) => {
    const { text, history } = html(`<p>Hello</p>${markup}<p>Bye</p>`);
    expect(text).toMatch(/^Hello.*Bye$/s);
    expect(text + history).not.toContain("SECRET");
  });

  test("invisible characters are removed", () => {
    const tags = String.fromCodePoint(0xe0041, 0xe0042);
    expect(plain(`a\u200bn\u202en${tags}\u00ad@a.example\u001b`).text).toBe("ann@a.example");
  });
});

describe("visible text", () => {
  test.each([
    ['<div style="font-size:0"><p style="font-size:14px">Shown</p></div>', "Shown"],
    ['<table><tr><td bgcolor="#003366"><span style="color:white">Shown</span></td></tr></table>', "Shown"],
    ['<p style="font-size:7.5pt;color:#999;margin:0 0 0 -18pt;line-height:1">Shown</p>', "Shown"],
    [
      "<style>@media (prefers-color-scheme: dark){p{color:#fff}} a:hover{opacity:0}</style><p><a>Shown</a></p>",
      "Shown",
    ],
    ['<p style="color:white;background:steelblue">Shown</p>', "Shown"],
    ['<style>.x{color:white}</style><p class="x" style="color:black">Shown</p>', "Shown"],
    [
      "<table><tr><td><p>Ann</p></td><td><p>ann@a.example</p></td></tr><tr><td>Bo</td></tr></table>",
      "Ann\tann@a.example\nBo",
    ],
    ['<a href="mailto:ann%40a.example?subject=Hi">Ann Lee</a>', "Ann Lee <ann@a.example>"],
    ['<a href="mailto:ann@a.example">ann@a.example</a>', "ann@a.example"],
    [
      "<p>a<b>nn</b>&#64;a.example&nbsp;&amp;\n co</p><ul><li>one<li>two</ul>",
      "ann@a.example & co\none\ntwo",
    ],
    ["<pre>a,b\n  1,2</pre>", "a,b\n  1,2"],
    ['<blockquote style="margin:0 0 0 40px;border:none;padding:0px">Indented</blockquote>', "Indented"],
    ['<blockquote style="margin-top:0;margin-bottom:0">Indented</blockquote>', "Indented"],
  ])("%s", (markup, text) => expect(html(markup)).toMatchObject({ text, history: "", hadHiddenText: false }));
});

describe("history", () => {
  test.each([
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
  ])("%j", (content) => {
    const { text, history } = plain(content);
    expect(text.replace(/[\s_]/g, "")).toBe("NEW");
    expect(history).toContain("OLD");
  });

  test.each([
    "NEW<blockquote>OLD</blockquote>",
    '<blockquote type="cite">OLD</blockquote>NEW',
    'NEW<div class="gmail_quote"><div>OLD</div></div>',
    '<div class="gmail_quote"><div class="gmail_attr">x</div><blockquote class="gmail_quote">OLD</blockquote><div>NEW</div></div>',
    '<div>NEW</div><hr><div id="divRplyFwdMsg">x</div><div>OLD</div>',
    "<p>NEW</p><div><p><b>From:</b> Old<br><b>Sent:</b> Monday<br><b>To:</b> Inbox</p></div><p>OLD</p>",
    '<div class="PlainText">NEW<br>\r\n&gt; OLD<br></div>',
  ])("%s", (content) =>
    expect(html(content)).toMatchObject({ text: "NEW", history: expect.stringContaining("OLD") }),
  );

  test.each([
    "Add these:\n--\nann@a.example\n________\nid,name",
    "Regards\nSam\n\nP.S. also bo@a.example",
    "As our director wrote:\nwe need two more people",
    "On Monday my manager wrote to say that we need cover, so:\nann@a.example",
    "bo@b.example wrote to ask for these two:\nann@a.example",
    "Email: ann@a.example\nStarts: 4 January 2027\nRole: Analyst\nOffice: Leeds",
    "Band,Rate\n< 60%,1\n> 60%,2\n>= £500,3",
    "From: January\nwe will send data monthly",
  ])("%j is all new", (content) => expect(plain(content)).toMatchObject({ text: content, history: "" }));

  test("every line goes to exactly one half", () => {
    const marker = fc.constantFrom(
      "> q",
      "",
      "From: a@b.example",
      "To: c",
      "On 1 May, a wrote:",
      "-- Original Message --",
    );
    const line = fc.record({ text: fc.oneof(marker, fc.string()), isQuoted: fc.boolean() });
    const characters = (text: string) => text.replace(/\s/g, "").split("").sort();
    const property = fc.property(fc.array(line, { maxLength: 20 }), (lines) => {
      const { text, history } = splitHistory(lines);
      expect(characters(text + history)).toEqual(characters(lines.map((each) => each.text).join("")));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("limits", () => {
  test.each([
    ["size", "x".repeat(5_000_001)],
    ["depth", `${"<div>".repeat(600)}text`],
    [
      "rules times elements",
      `<style>${"p ~ p[x]{color:red}".repeat(4_000)}</style>${"<p>x</p>".repeat(20_000)}`,
    ],
  ])("past the limit on %s nothing counts as read", (_limit, content) => {
    expect(html(content)).toMatchObject({ text: "", history: "", isReadable: false });
  });

  test("a 2 MB mail is read whole", () => {
    const { text } = html(`${'<p style="color:#333">some ordinary words</p>'.repeat(50_000)}<p>END</p>`);
    expect(text.split("\n")).toHaveLength(50_001);
  });
});

describe("pictures", () => {
  const IMAGE = '<img src="cid:a@b" width="600" height="400">';

  test.each([
    [`<p>The diagram:</p><p>${IMAGE}</p><p>Regards</p><p>Sam</p>`, "new"],
    [`<p>Thanks!</p><p>Here it is.</p>${IMAGE}<p>Sam</p>`, "new"],
    [`<p>See this.</p><p>${IMAGE}</p><p>-----Original Message-----</p><p>Old</p>`, "new"],
    [`<p>Hello</p><p>Kind regards,</p><p>${IMAGE}</p><p>Sam Roe</p>`, "signature"],
    [`<p>Hello</p><p>Sam</p><p>Analyst</p><p>${IMAGE}</p>`, "signature"],
    [`<p>Hello</p><div class="gmail_signature">${IMAGE}</div>`, "signature"],
    [`<p>Hello</p><blockquote type="cite">${IMAGE}</blockquote>`, "history"],
    [`<p>Hello</p><p>-----Original Message-----</p><p>Old</p><p>${IMAGE}</p>`, "history"],
  ])("%s is in the %s part", (content, place) =>
    expect(html(content).pictures).toEqual([{ contentId: "a@b", width: 600, height: 400, place }]),
  );

  test("a hidden or remote picture is not listed", () => {
    expect(html(`<p hidden>${IMAGE}</p><img src="https://a.example/a.png">`).pictures).toEqual([]);
  });
});
