const PREFIX_LENGTH = 8

export type Span = [start: number, end: number]

/** Texts to search for. A search takes time in proportion to the text that is searched, however many there are. */
export class TextSet {
  readonly #texts = new Set<string>()
  /** The lengths of the texts that start with each prefix. A short text is its own prefix. */
  readonly #lengths = new Map<string, Set<number>>()
  readonly #prefixLengths = new Set<number>()

  constructor(texts: Iterable<string> = []) {
    for (const text of texts) this.add(text)
  }

  add(text: string): void {
    if (!text) return
    const prefix = text.slice(0, PREFIX_LENGTH)
    this.#texts.add(text)
    this.#prefixLengths.add(prefix.length)
    this.#lengths.set(prefix, (this.#lengths.get(prefix) ?? new Set<number>()).add(text.length))
  }

  /** Every place where one of the texts occurs, overlapping ones too, by their start. */
  *occurrencesIn(text: string): Generator<Span> {
    for (let start = 0; start < text.length; start++) {
      for (const prefixLength of this.#prefixLengths) {
        for (const length of this.#lengths.get(text.slice(start, start + prefixLength)) ?? []) {
          const end = start + length
          if (end <= text.length && this.#texts.has(text.slice(start, end))) yield [start, end]
        }
      }
    }
  }

  occursIn(text: string): boolean {
    return !this.occurrencesIn(text).next().done
  }
}
