/** What is wrong with a value. The message is a lower-case clause that quotes nothing; the caller names the value. */
export class BadValue extends Error {
  readonly fix: string | undefined

  constructor(cause: string, fix?: string) {
    super(cause)
    this.name = 'BadValue'
    this.fix = fix
  }
}

/** What is wrong with one line of a text. `fault` completes the sentence "line 3 ...". */
export class BadLine extends BadValue {
  readonly line: number
  readonly fault: string

  constructor(line: number, fault: string, fix?: string) {
    super(`line ${line} ${fault}`, fix)
    this.line = line
    this.fault = fault
  }
}

/** Returns the BadValue that `parse` throws, in place of its result. */
export function attempt<T>(parse: () => T): T | BadValue {
  try {
    return parse()
  } catch (error) {
    if (error instanceof BadValue) return error
    throw error
  }
}
