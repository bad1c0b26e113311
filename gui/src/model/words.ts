// Commands as a POSIX shell writes and reads them, without any expansion.

export function quoteWords(words: string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

/** Null if a quote is never closed. */
export function splitWords(text: string): string[] | null {
  const piece = /\s+|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"])/gsy;
  const words: string[] = [];
  let length = 0;
  let isInWord = false;
  for (const [whole, single, double, escaped, plain] of text.matchAll(piece)) {
    const part = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain;
    if (part !== undefined) words.push((isInWord ? words.pop() : "") + part);
    isInWord = part !== undefined;
    length += whole.length;
  }
  return length === text.length ? words : null;
}
