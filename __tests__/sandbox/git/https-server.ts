import { execFileSync, spawn } from 'node:child_process'
import { generateKeyPairSync, randomUUID, verify } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { createServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'

/**
 * A private git host on loopback: real `git http-backend` behind a CA of its own and a token.
 * It also issues installation tokens to one GitHub App, as GitHub Enterprise does.
 * With `redirects`, it sends a URL without `.git` to the one with it, as GitLab does.
 */
export async function startGitHost(
  bareRepository: string,
  { name = 'org/config', redirects = false, certificates = makeCertificates() } = {},
) {
  const { ca, ...tls } = certificates
  const appKeys = generateKeyPairSync('rsa', { modulusLength: 2048 })
  const privateKey = appKeys.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString()
  const app = { appId: '1234', installationId: '5678', privateKey }
  const installationToken = `ghs_${randomUUID()}`

  function issueToken(request: IncomingMessage, response: ServerResponse) {
    const [header, claims = '', signature = ''] = request.headers.authorization?.slice(7).split('.') ?? []
    const signed = Buffer.from(`${header}.${claims}`)
    const isSigned = verify('sha256', signed, appKeys.publicKey, Buffer.from(signature, 'base64url'))
    const isApp = isSigned && String(JSON.parse(Buffer.from(claims, 'base64url').toString()).iss) === app.appId
    if (!isApp) return response.writeHead(401).end()
    if (request.url !== `/api/v3/app/installations/${app.installationId}/access_tokens`) {
      return response.writeHead(404).end()
    }
    return response.writeHead(201).end(JSON.stringify({ token: installationToken }))
  }

  const server = createServer(tls, (request, response) => {
    if (request.url?.startsWith('/api/v3/')) return issueToken(request, response)
    const [, asked, suffix, path] =
      /^\/(.+?)(\.git)?(\/(?:info\/refs|git-upload-pack|HEAD))/.exec(request.url ?? '') ?? []
    // go-git encodes brackets, and git does not.
    const isKnown = decodeURIComponent(asked ?? '') === decodeURIComponent(name)
    if (host.redirects && isKnown && !suffix) {
      return response.writeHead(301, { location: request.url?.replace(name, `${name}.git`) }).end()
    }
    const [, token] = Buffer.from(request.headers.authorization?.slice(6) ?? '', 'base64')
      .toString()
      .split(/:(.*)/)
    if (token !== host.token && token !== installationToken) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end()
    }
    return isKnown ? serveGit(bareRepository, path, request, response) : response.writeHead(404).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const host = {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/${name}.git`,
    ca,
    redirects,
    app,
    installationToken,
    token: `token-${randomUUID()}`,
    /** Revokes the token, and gives the new one. */
    rotate: (): string => (host.token = `token-${randomUUID()}`),
    async stop() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
  return host
}

/** Answers a request for `path` within the repository, such as `/info/refs`. */
export async function serveGit(repository: string, path: string, request: IncomingMessage, response: ServerResponse) {
  const { search } = new URL(request.url ?? '', 'https://127.0.0.1')
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: repository,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
    PATH_INFO: path,
    QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  }
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] })
  request.pipe(backend.stdin).on('error', () => undefined)
  const output = await buffer(backend.stdout)
  const headerEnd = output.indexOf('\r\n\r\n')
  const lines = output.subarray(0, headerEnd).toString().split('\r\n')
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')))
  return response.writeHead(parseInt(Status), headers).end(output.subarray(headerEnd + 4))
}

/** A fresh CA, and a certificate from it for 127.0.0.1. */
export function makeCertificates() {
  const cwd = mkdtempSync(join(tmpdir(), 'git-ca-'))
  const issue = (name: string, options: string) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`
    const args = `req -x509 -config /dev/null -days 2 -subj /CN=${name} -out ${name}.pem ${key} ${options}`
    execFileSync('openssl', args.split(' '), { cwd, stdio: 'pipe' })
  }
  const read = (file: string) => readFileSync(join(cwd, file), 'utf8')
  try {
    issue('ca', '-addext basicConstraints=critical,CA:TRUE')
    issue('host', '-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1')
    return { ca: read('ca.pem'), cert: read('host.pem'), key: read('host.key') }
  } finally {
    rmSync(cwd, { recursive: true })
  }
}
