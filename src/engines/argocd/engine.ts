import type { Engine } from '../engine.ts'
import {
  ARGOCD_NAMESPACE,
  isHook,
  isTracked,
  isTrackedByRoot,
  readRoot,
  readTracking,
  ROOT_APPLICATION,
} from './application.ts'
import { argoCdForecast } from './forecast/feature.ts'
import { isMadeByOperator } from './instance.ts'
import { ARGO_CD_RANGES } from './ranges.ts'
import { needingSync, rootSync } from './rendering.ts'
import { holdsCredential } from './repository/access.ts'
import { argoCdRoot } from './root.ts'
import { signIn } from './sign-in/feature.ts'

export const argoCdEngine: Engine = {
  title: 'Argo CD',
  namespace: ARGOCD_NAMESPACE,
  operatorPackage: 'openshift-gitops-operator',
  tree: 'gitops',
  patchesAnyFolder: false,
  root: ROOT_APPLICATION,
  ranges: ARGO_CD_RANGES,
  followsRedirects: false,
  features: [signIn, argoCdRoot, ...argoCdForecast],
  isTracked,
  isTrackedByRoot,
  reserves: (object) => isHook(object) || isMadeByOperator(object),
  needingSync,
  rootSync,
  holdsCredential,
  readRoot,
  readTracking,
}
