import { execFileSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { isIP } from 'node:net'
import { join } from 'node:path'
import { shared, tool } from '../run-folder.ts'

const NEW_KEY = 'req -x509 -days 30 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'

const openssl = (cwd, command, input = '') =>
  execFileSync(tool('openssl'), command.trim().split(/\s+/), { cwd, input, encoding: 'utf8', stdio: 'pipe' })

/** The run's CA, which signs both the serving certificate and client certificates. */
export function pki() {
  const folder = shared('pki', (draft) => {
    openssl(draft, `${NEW_KEY} -subj /CN=sandbox-ca -keyout ca.key -out ca.crt`)
    openssl(
      draft,
      `${NEW_KEY} -subj /CN=api.sandbox.test -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key
       -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:api.sandbox.test`,
    )
  })
  const read = (name) => readFileSync(join(folder, name), 'utf8')
  return {
    caCertPath: join(folder, 'ca.crt'),
    caKeyPath: join(folder, 'ca.key'),
    certPath: join(folder, 'tls.crt'),
    keyPath: join(folder, 'tls.key'),
    caCert: read('ca.crt'),
    caKey: read('ca.key'),
    cert: read('tls.crt'),
    key: read('tls.key'),
    signCsr: (csr) => openssl(folder, `x509 -req -days 1 -CA ca.crt -CAkey ca.key -set_serial ${randomInt(1e12)}`, csr),
  }
}

/** A server's certificate and key from the run's CA, made once for each `name`. */
export function certificateFor(name, hosts) {
  const folder = shared(`${name}-pki`, (draft) => {
    const { caCertPath, caKeyPath } = pki()
    const names = hosts.map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`).join()
    const command = `${NEW_KEY} -subj /CN=${name} -keyout tls.key -out tls.crt
      -addext basicConstraints=CA:FALSE -addext subjectAltName=${names}`
    execFileSync(tool('openssl'), [...command.split(/\s+/), '-CA', caCertPath, '-CAkey', caKeyPath], {
      cwd: draft,
      stdio: 'pipe',
    })
  })
  return { cert: readFileSync(join(folder, 'tls.crt')), key: readFileSync(join(folder, 'tls.key')) }
}
