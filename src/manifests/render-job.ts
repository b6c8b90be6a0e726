import type { Checkout, FetchOptions } from '../git/checkout.ts'
import type { Manifest } from '../kube/objects.ts'

/** What a renderer works with. Its programs get `env`, so a remote base on the repository's host gets the credential. */
export interface RenderJob extends FetchOptions {
  readonly checkout: Checkout
}

export interface Rendered {
  readonly format: 'kustomize' | 'plain' | 'helm'
  readonly objects: readonly Manifest[]
}

/** The runner cannot tell what a path renders. The engine may well be able to. */
export class CannotRender extends Error {
  /** What kind of folder it is, if the runner got that far. */
  format?: Rendered['format']
}

/** A path that will not render for the engine either. The message is the cause. */
export class InvalidSource extends Error {
  readonly fix: string

  constructor(cause: string, fix: string) {
    super(cause)
    this.fix = fix
  }
}

/** A kustomization that takes a build option which the engine does not pass. */
export class OptionMissing extends Error {
  readonly option: 'helm' | 'load restrictor'

  constructor(option: OptionMissing['option']) {
    super(option === 'helm' ? 'its kustomization has helmCharts' : 'its kustomization reads a file outside its folder')
    this.option = option
  }
}
