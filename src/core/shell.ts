/** One word of a command that a user may paste. It is quoted unless it is plainly a name. */
export function shellWord(text = ''): string {
  return /^\w[\w.:/@-]*$/.test(text) ? text : shellQuote(text)
}

/** Puts a text in single quotes, so that a POSIX shell takes every character as it is. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`
}
