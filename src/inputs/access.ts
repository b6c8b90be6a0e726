import { delimiter } from 'node:path'
import * as core from '@actions/core'
import type { AccessSettings, AzureSettings } from '../core/settings.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { credentialsInUrl } from '../parsing/credentials.ts'
import { decodeKubeconfig } from '../parsing/kubeconfig.ts'
import { resolvePath } from '../parsing/text.ts'
import type { InputReader } from './reader.ts'
import { parseGuid } from './values.ts'

export function readAccess(inputs: InputReader): AccessSettings {
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).map((path) => path.trim())
  inputs.mask(...credentialsInUrl(inputs.text('api-proxy-url') ?? ''))
  return {
    kubeconfig: inputs.inlineOrFile('kubeconfig', (source) => {
      const { text, document } = decodeKubeconfig(source.text, inputs.log)
      if (Array.isArray(document.clusters) && document.clusters.length > 0) return { ...source, text }
      throw new BadValue('it lists no cluster', 'Give a whole kubeconfig, as YAML, JSON or base64.')
    }),
    environmentKubeconfigs: [...new Set(listed.filter(Boolean).map(resolvePath))],
    homeKubeconfig: resolvePath('~/.kube/config'),
    context: inputs.read('kube-context'),
    hostedCluster: inputs.read('hosted-cluster'),
    proxyUrl: inputs.read('api-proxy-url'),
    exportKubeconfig: inputs.read('export-kubeconfig') ?? false,
  }
}

export function readAzure(inputs: InputReader): AzureSettings {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken } = process.env
  const requestIdToken = async (audience: string): Promise<string> => {
    const token = await core.getIDToken(audience)
    inputs.mask(token)
    return token
  }
  if (requestToken) inputs.mask(requestToken)
  return {
    clientId: inputs.has('azure-client-id')
      ? inputs.read('azure-client-id')
      : inputs.variable('AZURE_CLIENT_ID', parseGuid),
    requestIdToken: url && requestToken ? requestIdToken : undefined,
  }
}
