/** What the runner masks of a job's secrets: each of their lines, however short. */
export function masksOf(secrets) {
  const lines = Object.values(secrets).flatMap((secret) => secret.split(/[\r\n]+/).map((line) => line.trim()))
  return [...new Set(lines.filter(Boolean))]
}

/** What a workflow gets from `fromJSON(fromJSON(output))`. */
export const decodeJobOutput = (output) => JSON.parse(JSON.parse(output))
