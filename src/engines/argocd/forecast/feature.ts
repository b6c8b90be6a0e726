import { comingSync, syncChecks } from '../../../features/coming-sync/feature.ts'
import { syncPlan } from '../../../features/sync-plan/feature.ts'
import { controllerRights } from '../rights/feature.ts'
import { readArgoCdModel } from './model.ts'

const coming = comingSync(readArgoCdModel)

/** Judges and plans the coming sync. */
export const argoCdForecast = [syncChecks(coming), controllerRights(coming), syncPlan(coming)]
