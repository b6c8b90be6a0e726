import { Document, Scalar, visit } from 'yaml'
import { escapeForYaml, UNSAFE_IN_YAML } from '../core/json.ts'
import type { Manifest } from '../kube/objects.ts'
import { Concealment } from './concealment.ts'
import { resolvePlain } from './scalars.ts'

/** Prints objects as one YAML stream that can be applied, but for the hidden values. `redact` gets each text by itself. */
export function toYaml(objects: readonly Manifest[], redact = (text: string): string => text): string {
  const concealment = new Concealment(objects, 'file')
  const printed = objects.map((object) => {
    const document = new Document(concealment.apply(object), { aliasDuplicateObjects: false })
    visit(document, {
      Scalar(_key, scalar) {
        if (typeof scalar.value !== 'string') return
        scalar.value = redact(scalar.value)
        if (needsQuotes(scalar.value as string)) scalar.type = Scalar.QUOTE_DOUBLE
      },
    })
    return `---\n${escapeForYaml(document.toString({ lineWidth: 0 }))}`
  })
  return printed.join('')
}

/** Whether kubectl or kustomize would read the text as something else. They also misjudge a block that starts with a blank. */
function needsQuotes(text: string): boolean {
  const isMisread = resolvePlain(text, 'kubernetes') !== text || resolvePlain(text, 'kustomize') !== text
  return isMisread || text === '<<' || /^\s/.test(text) || text.search(UNSAFE_IN_YAML) >= 0
}
