import { dirname } from 'node:path'
import type { Problem } from '../core/problem.ts'
import type { Log } from '../core/run-context.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { worthMasking } from '../parsing/credentials.ts'
import { readTextFile, resolvePath, withPlainLineEnds } from '../parsing/text.ts'
import type { InputName } from './names.ts'
import { INPUT_SYNTAX, type PlainInput, type ValueOf } from './syntax.ts'

const LIKE_A_PATH = /^(~|\.[\w.]*)?\/[^/\n].*$|^[\w./-]+\.(json|ya?ml|txt|env)$/

/** The text of each input, by its name in lower case, as a step or a command line gave it. */
export type Inputs = ReadonlyMap<string, string>

/** A parser of one input. It gets trimmed text that is not empty, and throws a BadValue if that is not valid. */
export type Parse<T> = (text: string) => T

export interface Source {
  readonly input: InputName
  readonly text: string
  /** Where relative paths in the text start. */
  readonly folder: string
}

/** An empty string means that the input was not given. */
export function inputText(given: Inputs, name: InputName): string | undefined {
  return withPlainLineEnds(given.get(name)?.trim() ?? '') || undefined
}

/** Reads inputs and collects what is wrong with them, so that it is reported together. A bad value reads as absent. */
export class InputReader {
  readonly problems: Problem[] = []
  readonly log: Log
  readonly #given: Inputs

  constructor(given: Inputs, log: Log) {
    this.#given = given
    this.log = log
  }

  has(name: InputName): boolean {
    return this.text(name) !== undefined
  }

  text(name: InputName): string | undefined {
    return inputText(this.#given, name)
  }

  read<Name extends PlainInput>(name: Name): ValueOf<Name> | undefined {
    return this.readWith(name, INPUT_SYNTAX[name] as Parse<ValueOf<Name>>)
  }

  /** Reads an input that is a secret or a path, which takes more than its syntax. */
  readWith<T>(name: InputName, parse: Parse<T>): T | undefined {
    const text = this.text(name)
    return text ? this.check(`input ${name}`, () => parse(text)) : undefined
  }

  variable<T>(name: string, parse: Parse<T>): T | undefined {
    const text = process.env[name]?.trim()
    return text ? this.check(`variable ${name}`, () => parse(text)) : undefined
  }

  /** Reads an input that has a twin `<name>-path`. Both are parsed even if both are given, to mask their secrets. */
  inlineOrFile<T>(name: 'cluster-outputs' | 'kubeconfig' | 'pull-secret', parse: (source: Source) => T): T | undefined {
    const twin = `${name}-path` as const
    const inline = this.readWith(name, (text) => {
      if (LIKE_A_PATH.test(text)) throw new BadValue('it looks like a path', `Give a file as ${twin}.`)
      // Trimming would take the indent off the first line only, which breaks YAML.
      const untrimmed = withPlainLineEnds(this.#given.get(name) ?? '').replace(/^\uFEFF/, '')
      return parse({ input: name, text: untrimmed, folder: resolvePath('.') })
    })
    const file = this.readWith(twin, (given) => {
      if (/^\{|\n/.test(given)) throw new BadValue('it is a document, not a path', `Give the text itself as ${name}.`)
      const path = resolvePath(given)
      return parse({ input: twin, text: readTextFile(path), folder: dirname(path) })
    })
    if (this.has(name) && this.has(twin)) this.refuse(name, `${twin} is given too`, 'Give only one of the two.')
    return inline ?? file
  }

  check<T>(object: string, parse: () => T): T | undefined {
    const value = attempt(parse)
    if (!(value instanceof BadValue)) return value
    this.report(object, value)
    return undefined
  }

  refuse(name: InputName, cause: string, fix: string): void {
    this.report(`input ${name}`, new BadValue(cause, fix))
  }

  report(object: string, { message, fix }: BadValue, code: Problem['code'] = 'INPUT_INVALID'): void {
    this.problems.push({
      code,
      object,
      cause: message,
      fix: fix ?? "Correct it. The action's docs/reference.md lists the accepted forms.",
    })
  }

  mask(...secrets: readonly string[]): void {
    for (const secret of secrets.filter(worthMasking)) this.log.mask(secret)
  }
}
