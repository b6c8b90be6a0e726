import { describe, expect, test } from '@jest/globals'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { codesOf, withInputs } from './operator-story.ts'

describe('a catalog that serves, and has no connectionState', () => {
  const cluster = useCluster({ externalAuth: 'none' })

  test('draws no notice, and has its channels checked', async () => {
    await cluster.olm.setCatalog('redhat-operators', 'unreported')
    const run = await cluster.run(withInputs())
    expect(run).toSucceed()
    expect(run.log).not.toContain('does not serve')
    expect(run.notices).toContainEqual(expect.stringContaining('the catalog has gitops-1.20'))
  })
})

describe('a catalog that lacks a package', () => {
  const cluster = useCluster({ externalAuth: 'none' })

  test('is counted without being downloaded', async () => {
    await cluster.olm.unlist('web-terminal')
    const accepted = []
    const faultFor = ({ url, headers }) => {
      if (url.includes('/packagemanifests') && !url.includes('metadata.name')) accepted.push(headers.accept)
    }
    const proxy = await startFaultProxy(cluster, { faultFor })
    const run = await cluster.run(proxy.route(withInputs())).finally(proxy.stop)
    expect(codesOf(run)).toEqual(['PACKAGE_MISSING'])
    expect(accepted).toEqual(Array(2).fill(expect.stringMatching(/^application\/json;as=PartialObjectMetadataList;/)))
  })
})
