import { KINDS } from '../../kube/kinds.ts'
import { rightsTo, type Feature } from '../../run/feature.ts'
import { AUTHENTICATION, externalAuthOf, type Authentication, type ExternalAuth } from './authentication.ts'

/** Finds out how people sign in to the cluster. Terraform sets that up, so nothing is written. */
export const externalAuth: Feature<ExternalAuth | undefined> = {
  rights: () => rightsTo(['get'], [KINDS.authentication]),

  async decide({ kube, log }) {
    const found = externalAuthOf(await kube.get<Authentication>(AUTHENTICATION))
    log.info(`The cluster has ${found ? '' : 'no '}external authentication.`)
    return found
  },
}
