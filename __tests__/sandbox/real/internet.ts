// All that the real programs can reach beyond their cluster: github.com, Entra ID and the vaults, behind one proxy.
import { createServer } from 'node:https'
import { certificateFor } from '../api/pki.ts'
import { serveGit } from '../git/https-server.ts'
import { startHttpProxy } from '../network/http-proxy.ts'

export function startInternet(cluster) {
  const github = createServer(certificateFor('github', ['github.com']), (request, response) => {
    const [, name, path] = /^\/([^/]+\/[^/]+?)(?:\.git)?\/+([^?]*)/.exec(request.url) ?? []
    const repository = cluster.git.find(name)
    // GitHub does not tell a stranger whether a repository exists.
    if (!repository)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end('Repository not found.')
    if (repository.hiddenFrom.includes('argocd')) return response.writeHead(503).end()
    return serveGit(repository.path, `/${path}`, request, response)
  })
  const azure = cluster.externalSecrets.azure.createServer()
  const isVault = (host) => [...cluster.externalSecrets.vaults.keys()].some((url) => URL.parse(url)?.hostname === host)
  return startHttpProxy((host) => {
    if (host === 'github.com') return github
    return host.startsWith('login.microsoftonline.') || isVault(host) ? azure : undefined
  })
}
