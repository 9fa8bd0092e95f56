// Emphasis, code, links and citations within one block. HTML is shown as it was written.
import { el } from "../dom.js";

const SAFE_SCHEMES = ["http:", "https:", "mailto:"];
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };
const TOKEN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`+)(?!`)(?<code>.*?[^`])\k<ticks>(?!`)/,
    /!?\[(?<label>(?:\\.|[^[\]\\])*)\]\(<?(?<href>(?:[^\s()<>]|\([^\s()]*\))+)>?(?: "[^"]*")?\)/,
    / ?\[(?<citation>\d{1,4})\](?!\(\S+\))/,
    /<(?<bracketed>https?:\/\/[^\s<>]+)>/,
    /\b(?<address>https?:\/\/[^\s<>[\]\\]*[^\s<>[\]\\.,;:!?)'"*_~])/,
    /&(?<entity>amp|lt|gt|quot|apos|nbsp);/,
    /(?<run>\*{1,3}|_{1,3}|~~)/,
    /\\?(?<newline>\n)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gs",
);
const DEEPEST_EMPHASIS = 20;

/** `cite(n)` gives the node for a citation marker, or nothing to leave it as text. */
export function inline(text, cite) {
  const nodes = [];
  const openers = [];
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    nodes.push(text.slice(end, match.index));
    end = match.index + match[0].length;
    if (match.groups.run) emphasise(match.groups.run, text[match.index - 1], text[end], nodes, openers);
    else nodes.push(token(match.groups, cite) ?? match[0]);
  }
  return [...nodes, text.slice(end)];
}

function token({ escaped, code, label, href, citation, bracketed, address, entity, newline }, cite) {
  if (code) return el("code", {}, code.replace(/^ (.+) $/s, "$1"));
  // An image becomes a link too, so that nothing is fetched until the reader asks for it.
  if (href) return link(href, label ? inline(label, () => null) : href);
  if (citation) return cite(Number(citation));
  if (bracketed ?? address) return link(bracketed ?? address, bracketed ?? address);
  if (newline) return el("br");
  return escaped ?? ENTITIES[entity];
}

function link(href, label) {
  const url = URL.canParse(href) && new URL(href);
  if (!url || !SAFE_SCHEMES.includes(url.protocol)) return el("span", {}, label);
  return el("a", { href: url.href, title: url.href, target: "_blank", rel: "noreferrer" }, label);
}

/** Closes the emphasis that this run of marks ends, or notes that it may begin one. */
function emphasise(run, before = " ", after = " ", nodes, openers) {
  const staysInWord = (neighbour) => run[0] === "_" && /[\p{L}\p{N}]/u.test(neighbour);
  if (/\S/.test(before) && !staysInWord(after)) {
    let found;
    while (run && (found = openers.findLastIndex((opener) => opener.run[0] === run[0])) >= 0) {
      const opener = openers[found];
      // "**a*b**": a single mark inside a word does not close a double one.
      if (opener.run.length + run.length === 3 && /[\p{L}\p{N}]/u.test(after)) break;
      const used = Math.min(opener.run.length, run.length, 2);
      const tag = run[0] === "~" ? "del" : used === 2 ? "strong" : "em";
      nodes.push(el(tag, {}, nodes.splice(opener.at + 1)));
      nodes[opener.at] = opener.run = opener.run.slice(used);
      openers.length = opener.run ? found + 1 : found;
      run = run.slice(used);
    }
  }
  if (run && /\S/.test(after) && !staysInWord(before) && openers.length < DEEPEST_EMPHASIS) {
    openers.push({ run, at: nodes.length });
  }
  nodes.push(run);
}
