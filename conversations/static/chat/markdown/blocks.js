// The Markdown that models write, as nodes. Any prefix of a text renders, so it can be streamed.
import { el } from "../dom.js";
import { inline } from "./inline.js";

const FENCE = /^(\s*)(`{3,}|~{3,})[^`]*$/;
const HEADING = /^ {0,3}(#{1,6})\s+(.*)$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const DEEPEST_NESTING = 12;

export function markdown(text, cite) {
  return blocks(text.replaceAll("\t", "    ").split(/\r\n?|\n/), { cite, depth: 0 });
}

/** Each reader below takes its lines off the front of `lines`. */
function blocks(lines, outer) {
  const context = { ...outer, depth: outer.depth + 1 };
  const nodes = [];
  while (lines.length) {
    if (!lines[0].trim()) lines.shift();
    else nodes.push(((context.depth < DEEPEST_NESTING && readerFor(lines)) || paragraph)(lines, context));
  }
  return nodes;
}

function readerFor([line, next = ""]) {
  if (FENCE.test(line)) return code;
  if (HEADING.test(line)) return heading;
  if (RULE.test(line)) return rule;
  if (QUOTE.test(line)) return quote;
  if (ITEM.test(line)) return list;
  if (line.includes("|") && next.includes("|") && cells(next).every(isRuler)) return table;
  return null;
}

function takeWhile(lines, belongs) {
  const taken = [];
  while (lines.length && belongs(lines[0])) taken.push(lines.shift());
  return taken;
}

const indentOf = (line) => line.search(/\S|$/);
const outdent = (line, width) => line.slice(Math.min(width, indentOf(line)));

function paragraph(lines, { cite }) {
  const own = [lines.shift(), ...takeWhile(lines, (line) => line.trim() && !readerFor(lines))];
  return el("p", {}, inline(own.map((line) => line.trim()).join("\n"), cite));
}

function code(lines) {
  const [, indent, fence] = lines.shift().match(FENCE);
  const closes = new RegExp(`^\\s*${fence}+\\s*$`);
  const own = takeWhile(lines, (line) => !closes.test(line));
  lines.shift();
  return el("pre", {}, el("code", {}, own.map((line) => outdent(line, indent.length)).join("\n")));
}

function heading(lines, { cite }) {
  const [, marks, text] = lines.shift().match(HEADING);
  return el(marks.length < 3 ? "h2" : "h3", {}, inline(text, cite));
}

function rule(lines) {
  lines.shift();
  return el("hr");
}

function quote(lines, context) {
  const own = takeWhile(lines, (line) => QUOTE.test(line));
  return el("blockquote", {}, blocks(own.map((line) => line.replace(QUOTE, "")), context));
}

function list(lines, context) {
  const [, indent, start] = lines[0].match(ITEM);
  const isNested = (line) => !line.trim() || indentOf(line) > indent.length + 1;
  const items = [];
  let marker;
  while ((marker = lines[0]?.match(ITEM)) && !marker[2] === !start && !RULE.test(lines[0])) {
    const first = lines.shift().slice(marker[0].length);
    const rest = takeWhile(lines, isNested).map((line) => outdent(line, marker[0].length));
    items.push(el("li", {}, blocks([first, ...rest], context)));
  }
  return el(start ? "ol" : "ul", { start }, items);
}

const isRuler = (cell) => /^:?-+:?$/.test(cell);

function cells(line) {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim());
}

function table(lines, { cite }) {
  const header = lines.shift();
  const styles = cells(lines.shift()).map((ruler) => /^-+:$/.test(ruler) && "number");
  const row = (tag, line) =>
    el("tr", {}, cells(line).map((cell, i) => el(tag, { class: styles[i] }, inline(cell, cite))));
  const body = takeWhile(lines, (line) => line.includes("|")).map((line) => row("td", line));
  const parts = [el("thead", {}, row("th", header)), el("tbody", {}, body)];
  return el("div", { class: "scroll-x", tabindex: 0 }, el("table", { class: "data-table" }, parts));
}
