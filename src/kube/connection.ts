import type { Agent } from 'node:http'

/** How to reach one API server as one user. */
export interface Connection {
  /** The server's URL, without a trailing slash. It may have a path. */
  readonly server: string
  /** This is called before each request, because the credential of an exec plugin expires. */
  prepare(): Promise<Prepared>
}

/** What one request is sent with. */
export interface Prepared {
  /** Keeps connections alive, and carries the TLS settings, the client certificate and the proxy. */
  readonly agent: Agent
  readonly headers: Readonly<Record<string, string>>
  /** Makes the next `prepare` fetch a new credential. Only an exec plugin has another to give. */
  readonly discard?: () => void
}
