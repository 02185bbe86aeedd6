import { describe, expect, test } from "vitest";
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
      "color:oklch(1 0 0)",
      "color:color-mix(in srgb, white, #fefefe)",
      "color:white;color:nonsense",
      "color:white!important;color:black",
      "font-size:calc(16px - 16px)",
      "font-size:0;font-size:-1px",
      "--a:var(--b);--b:none;display:var(--a)",
      "background:linear-gradient(#fff, #fefefe);color:white",
      "margin:0 0 0 -2000px",
      "position:absolute;right:9999px",
    ].map((style) => `<div style="${style}">SECRET</div>`),
    "<div hidden><b>SECRET</b></div>",
    "<!-- SECRET -->",
    '<style>p.x{color:white} .x{color:black} p{color:black}</style><p class="x">SECRET</p>',
    '<style>.a\\:b{display:none}</style><p class="a:b">SECRET</p>',
    '<div style="background:url(a.png)"><p style="background:white;color:white">SECRET</p></div>',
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
    const { text, doubtful, history } = html(`<p>Hello</p>${markup}<p>Bye</p>`);
    expect(text).toMatch(/^Hello.*Bye$/s);
    expect(text + doubtful + history).not.toContain("SECRET");
  });

  test("invisible characters are removed", () => {
    const tags = String.fromCodePoint(0xe0041, 0xe0042);
    expect(plain(`a\u200bn\u202dn${tags}\u00ad@a.example\u001b`).text).toBe("ann@a.example");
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
    ...[
      '<p style="margin-left:1.5in;text-indent:-1.5in;mso-text-indent-alt:-9.0pt">Shown</p>',
      '<p dir="RTL" style="margin-right:2.0in;text-indent:-2.0in">Shown</p>',
      '<style>p.List{margin:0in 0in 0in 243.0pt}</style><p class="List" style="text-indent:-243.0pt">Shown</p>',
      '<div style="padding-left:200px"><p style="margin-left:-150px">Shown</p></div>',
      '<p style="left:-9999px">Shown</p>',
      '<style>div{color:#000} .x{color:#fff;background:#111}</style><div class="x">Shown</div>',
      '<div style="font-size:0"><span style="font-size:small">Shown</span></div>',
      '<div style="font-size:0"><font size="2">Shown</font></div>',
      '<div style="visibility:hidden"><p style="visibility:visible">Shown</p></div>',
      '<div style="color:white"><a href="https://a.example">Shown</a></div>',
      '<body background="cid:paper"><p>Shown</p></body>',
      '<p style="background:navy url(a.png);color:white">Shown</p>',
      '<p style="color:hsl(60,100%,50%);background:hsl(240,100%,50%)">Shown</p>',
      '<p style="color:var(--unset, black);font:700 11pt/0.9 Arial">Shown</p>',
      `<p style="font-family:'a;display:none'">Shown</p>`,
      "<style>@media (max-width:600px){p{font-size:18px}}</style><p>Shown</p>",
      "<details><summary>Shown</summary></details>",
    ].map((markup) => [markup, "Shown"]),
    ["<pre>a,b\n  1,2</pre>", "a,b\n  1,2"],
    ['<blockquote style="margin:0 0 0 40px;border:none;padding:0px">Indented</blockquote>', "Indented"],
    ['<blockquote style="margin-top:0;margin-bottom:0">Indented</blockquote>', "Indented"],
  ])("%s", (markup, text) =>
    expect(html(markup)).toMatchObject({ text, doubtful: "", history: "", hiddenCharacters: 0 }),
  );
});

describe("text that a reader may or may not see", () => {
  test.each([
    '<table><tr><td background="cid:navy" style="color:#fff">MAYBE</td></tr></table>',
    '<div style="background:url(a.png) no-repeat"><p style="color:white">MAYBE</p></div>',
    `<div style="background-image:url('a;b.png');color:white">MAYBE</div>`,
    '<div style="background:linear-gradient(90deg, navy, #000 80%);color:white">MAYBE</div>',
    '<div style="background:linear-gradient(black, black)">MAYBE</div>',
    '<div style="caret-color:rgb(255,255,255);color:rgb(255,255,255)">MAYBE</div>',
    '<div style="background:linear-gradient(black, black);text-shadow:0 0 black">MAYBE</div>',
    '<div style="text-decoration:underline line-through">MAYBE</div>',
    ...["s", "strike", "del"].map((tag) => `<p><${tag}><b>MAYBE</b></${tag}></p>`),
    '<p style="color:white;text-shadow:0 0 2px black">MAYBE</p>',
    '<p style="position:absolute;top:10px;color:white">MAYBE</p>',
    '<p style="text-indent:-1.5in">MAYBE</p>',
    '<p style="font-size:calc(16px - 1em)">MAYBE</p>',
    '<p style="--c:255;color:rgb(var(--c) var(--c) var(--c))">MAYBE</p>',
    `<p style="font-size:calc(${"1px + ".repeat(200)}1px)">MAYBE</p>`,
    '<p style="max-height:0">MAYBE</p>',
    '<p style="clip-path:circle(40%)">MAYBE</p>',
    '<p style="display:none;display:nonsense">MAYBE</p>',
    '<style>@media (max-width:600px){.x{display:none}}</style><p class="x">MAYBE</p>',
    '<style>@media (max-width:600px){.x{display:block!important}}</style><p class="x" style="display:none">MAYBE</p>',
    '<style>@media (min-width:1px){.x{color:#fff}} @media (max-width:0){.x{color:#000}}</style><p class="x">MAYBE</p>',
    "<p>&#x202e;MAYBE</p>",
    '<p><span style="color:white">&#x202e;</span>MAYBE</p>',
    '<p><bdo dir="RTL"><b>MAYBE</b></bdo></p>',
    '<p style="direction:rtl"><span style="unicode-bidi:bidi-override">MAYBE</span></p>',
  ])("%s", (markup) => {
    expect(html(`<p>Hello</p>${markup}<p>Bye</p>`)).toMatchObject({
      text: "Hello\n\nBye",
      doubtful: "MAYBE",
    });
  });

  test("an address under a right-to-left override is doubtful, and one in right-to-left text is not", () => {
    expect(plain("Add\n\u202eann@a.example\u202c")).toMatchObject({ text: "Add", doubtful: "ann@a.example" });
    expect(plain("\u202bהוסיפו \u202aann@a.example\u202c\u202c").text).toBe("הוסיפו ann@a.example");
  });

  test("an address is not cut in two", () => {
    expect(html('<p>ann@a.example<span style="max-height:0">.org</span></p>').text).toBe("");
  });
});

describe("limits", () => {
  test.each([
    ["size", "x".repeat(5_000_001)],
    ["style sheets", `<style>${"a{b:c}".repeat(90_000)}</style>text`],
    ["brackets in a style", `<p style="color:${"(".repeat(600)}">text</p>`],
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

  test("CSS gives the size before attributes do", () => {
    const { pictures } = html('<img src="cid:a" width="900" style="width:1.5in;height:auto">');
    expect(pictures).toEqual([{ contentId: "a", width: 144, height: undefined, place: "new" }]);
  });

  test("a hidden or remote picture is not listed", () => {
    expect(html(`<p hidden>${IMAGE}</p><img src="https://a.example/a.png">`).pictures).toEqual([]);
  });
});
