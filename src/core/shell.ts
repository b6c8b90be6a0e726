/** One word of a command that a user may paste. It is quoted unless it is plainly a name. */
export function shellWord(text = ''): string {
  return /^\w[\w.:/@-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`
}
