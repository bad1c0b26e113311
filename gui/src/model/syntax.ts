// Enough colour to read C, C++, Rust and assembly by. It changes no character.

export interface Token {
  text: string;
  kind: "plain" | "comment" | "string" | "number" | "keyword";
}

const KEYWORDS =
  "auto bool break case char class const constexpr continue default do double else enum extern " +
  "float fn for goto if impl inline int let long loop match mut namespace new operator pub return " +
  "short signed sizeof static struct switch template typedef typename union unsigned using void " +
  "volatile while";

const SOURCE = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$))`,
    String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')`,
    String.raw`(?<number>\b\d[\w.]*)`,
    String.raw`(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
  ].join("|"),
  "g",
);

const ASSEMBLY = /(?<keyword>^\S+)|(?<string><.*>$)|(?<number>\b\d\w*)/g;

export function tokenize(line: string, isAssembly: boolean): Token[] {
  const tokens: Token[] = [];
  let end = 0;
  for (const match of line.matchAll(isAssembly ? ASSEMBLY : SOURCE)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name]);
    tokens.push(
      { text: line.slice(end, match.index), kind: "plain" },
      { text: match[0], kind: kind as Token["kind"] },
    );
    end = match.index + match[0].length;
  }
  return [...tokens, { text: line.slice(end), kind: "plain" } as const].filter(
    (token) => token.text,
  );
}
