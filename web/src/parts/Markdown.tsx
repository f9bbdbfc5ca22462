/** Markdown as elements. No HTML is ever parsed into the page, so markup in the text stays text. */
import "./markdown.css";
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, Fragment, h } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./Code";

export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    try {
      return <div class="markdown">{draw(Lexer.lex(text, { gfm: true, breaks: true }))}</div>;
    } catch {
      // It is nested too deeply to read.
      return <pre class="output">{text}</pre>;
    }
  }, [text]);
}

function draw(tokens: Token[] = []): ComponentChildren {
  return tokens.map((token, at) => <Fragment key={at}>{drawOne(token as MarkedToken)}</Fragment>);
}

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, draw(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, draw(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "text":
      return token.tokens ? draw(token.tokens) : unescaped(token.text);
    case "escape":
      return token.text;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <Code text={token.text} info={token.lang} />;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled />;
    case "list": {
      const items = token.items.map((item, at) => <li key={at}>{draw(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "link":
      return link(token.href, draw(token.tokens));
    case "image":
      // Loading it would tell its host whatever a model had put in the address.
      return link(token.href, `[image: ${token.text || token.href}]`);
    case "table": {
      const row = (tag: string, cells: typeof token.header) =>
        h(
          "tr",
          null,
          ...cells.map((cell) => h(tag, { style: { textAlign: cell.align } }, draw(cell.tokens))),
        );
      return (
        <div class="card scrolls">
          <table>
            <thead>{row("th", token.header)}</thead>
            <tbody>{token.rows.map((cells) => row("td", cells))}</tbody>
          </table>
        </div>
      );
    }
    case "html":
      return token.block ? <p class="literal">{token.raw.trim()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function link(href: string, children: ComponentChildren) {
  const address = unescaped(href);
  if (!/^(https?:\/\/|mailto:)/i.test(address)) return children;
  return (
    <a href={address} title={address} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

const unescaped = (text: string) =>
  text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent || " ",
  );
