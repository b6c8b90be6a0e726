/** How the helm-controller starts a message whose rest comes from Helm, from a chart or from the values. */
const FROM_HELM =
  /Helm \w+ (?:to previous release \S+ with chart \S+ failed|(?:remediation )?(?:failed )?for release \S+ with chart \S+?(?: failed)?)(?=: )|could not resolve \w+ chart values reference '[^']*' with key '[^']*'/
/** Its log has Helm's errors without such a start. */
const IN_LOG = /"controllerKind":"HelmRelease"/

/** The parts of Helm's errors that hold only names, positions and fixed words. */
const SAFE_PARTS = [
  /(?:pre|post)-(?:install|upgrade|rollback|delete)(?: hooks failed)?/,
  /(?:timeout waiting for|failed early due to stalled resources): \[(?:[\w.:/-]+ status: '\w+'(?:, )?)+/,
  /context deadline exceeded|timed out waiting for the condition/,
  /(?:execution|parse) error at \([\w./-]+:[\d:]+\)|template: [\w./-]+:\d+(?::\d+)?|YAML parse error on [\w./-]+/,
  /values don't meet the specifications of the schema/,
  /chart requires kubeVersion/,
  /no matches for kind "\w+"/,
  /(?:namespaces|secrets|configmaps) "[\w.-]+" not found|key not found/,
  /\b[A-Z][\w.]* "[\w.:-]+" (?:is invalid|in namespace "[\w-]*" exists and cannot be imported)/,
  /is forbidden(?:: User "[^"]+" cannot \w+ resource "[\w/]+")?/,
  /namespace [\w-]+ because it is being terminated/,
  /field is immutable/,
  /failed calling webhook "[\w.-]+"|admission webhook "[\w.-]+" denied the request/,
]

/**
 * A message of the helm-controller, without the parts in which it may quote the values of a release, which often come
 * from a Secret. Returns undefined for a message that Helm has no part in, unless it `isAboutRelease`.
 */
export function safeHelmMessage(message: string, isAboutRelease = false): string | undefined {
  const [lead] = FROM_HELM.exec(message) ?? []
  if (!lead && !isAboutRelease && !IN_LOG.test(message)) return undefined
  const parts = SAFE_PARTS.flatMap((pattern) => pattern.exec(message) ?? []).map((part) => part.replace(': [', ': '))
  const shown = parts.length > 0 ? `${parts.join('; ')} (the rest is` : '(its message is'
  return `${lead ?? 'Helm'}: ${shown} left out, as it may quote a Secret)`
}
