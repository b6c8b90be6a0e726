// A browser that signs in at the real argocd-server.
import { once } from 'node:events'
import { request } from 'node:https'
import { text } from 'node:stream/consumers'
import { callbackUrl, REFUSED } from '../controllers/argocd/sign-in.ts'
import { debug } from '../controllers/loop.ts'

/** How long OpenShift's router waits for an answer. */
const ROUTER_TIMEOUT_MS = 30_000

/** Resolves `{signedIn, admin}`. `portOf` gives the port of a ready server, if there is one. */
export function signInAt(cluster, portOf, person) {
  // The server closes its port for a moment whenever its settings change, and may never answer a connection that it
  // accepted just then.
  return cluster.until(() =>
    (portOf() ? followFlow(cluster, portOf(), person) : Promise.resolve(REFUSED)).catch((error) => {
      if (!['ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ABORT_ERR'].includes(error.code)) throw error
    }),
  )
}

async function followFlow(cluster, port, person) {
  const callback = callbackUrl(cluster)
  const visit = browser(port, new URL(callback).host)
  const refused = (step, detail) => {
    debug(`${person.username} did not get past ${step}: ${detail}`)
    return REFUSED
  }

  const login = await visit('/auth/login')
  if (!login.location) return refused('the login page', login.body)
  const { redirect, error } = cluster.entraApp.authorize(new URL(login.location, callback), person)
  if (error) return refused('Entra', error)
  if (!redirect.startsWith(`${callback}?`)) return refused('the redirect', redirect)
  const returned = await visit(`/auth/callback${new URL(redirect).search}`)
  if (returned.status >= 400) return refused('the callback', returned.body)
  const session = await visit('/api/v1/session/userinfo')
  if (session.status !== 200 || !JSON.parse(session.body).loggedIn) return refused('the first API call', session.body)

  // Of the built-in roles, only role:admin may do this.
  const answer = await visit('/api/v1/account/can-i/clusters/delete/*')
  return { signedIn: true, admin: answer.status === 200 && JSON.parse(answer.body).value === 'yes' }
}

function browser(port, host) {
  const cookies = new Map()
  return async (path) => {
    const headers = { host, cookie: [...cookies.values()].join('; ') }
    const signal = AbortSignal.timeout(ROUTER_TIMEOUT_MS)
    // The server's certificate is the operator's own. On a cluster, the router stands in front of it.
    const call = request({ host: '127.0.0.1', port, path, headers, signal, agent: false, rejectUnauthorized: false })
    const [response] = await once(call.end(), 'response')
    for (const cookie of response.headers['set-cookie'] ?? []) cookies.set(cookie.split('=')[0], cookie.split(';')[0])
    return { status: response.statusCode, location: response.headers.location, body: await text(response) }
  }
}
