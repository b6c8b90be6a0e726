import { context, getOctokit } from '@actions/github'
import { shortHash } from '../core/hash.ts'
import type { Log } from '../core/run-context.ts'
import { link } from './markdown.ts'
import { duration } from './plain-text.ts'

type Octokit = ReturnType<typeof getOctokit>

/** GitHub takes 65,536 characters. The rest is for the marker and the link to the run. */
const COMMENT_BYTES = 64_000
const TIMEOUT_MS = 10_000
/** The runner kills a cancelled step within seconds, so GitHub gets less time to answer then. */
const TIMEOUT_WHEN_CANCELLED_MS = 1500

export interface Comment {
  /** What the comment is about, such as a cluster's name. */
  readonly subject: string
  readonly render: (mostBytes: number) => string
  readonly isCancelled?: boolean
}

/** Keeps one comment per subject up to date. */
export async function commentOnPullRequest(
  { subject, render, isCancelled }: Comment,
  token: string | undefined,
  log: Log,
): Promise<void> {
  const { pull_request: pullRequest, issue } = context.payload
  const number = pullRequest?.number ?? (issue?.pull_request ? issue.number : undefined)
  if (number === undefined) {
    log.info('No comment was written, because this run is not for a pull request.')
    return
  }
  if (!token) throw new Error('the github-token input is empty.')

  const timeoutMs = isCancelled ? TIMEOUT_WHEN_CANCELLED_MS : TIMEOUT_MS
  const signal = AbortSignal.timeout(timeoutMs)
  const octokit = getOctokit(token)
  octokit.hook.before('request', ({ request }) => {
    request.signal = signal
  })

  const marker = `<!-- aro-gitops-bootstrap ${shortHash(subject)} -->`
  const run = `${context.serverUrl}/${context.repo.owner}/${context.repo.repo}/actions/runs/${context.runId}`
  try {
    await upsert(octokit, number, marker, `${marker}\n${render(COMMENT_BYTES)}\nFrom ${link(run)}\n`)
  } catch (error) {
    if (signal.aborted) throw new Error(`GitHub did not answer within ${duration(timeoutMs)}.`, { cause: error })
    if (!isRefusal(error)) throw error
    const fix = 'Give the job `pull-requests: write`; a pull request from a fork never gets it.'
    throw new Error(`GitHub refused the token. ${fix}`, { cause: error })
  }
}

async function upsert(octokit: Octokit, number: number, marker: string, body: string): Promise<void> {
  const { issues } = octokit.rest
  const thread = { ...context.repo, issue_number: number }
  const [comments, author] = await Promise.all([
    octokit.paginate(issues.listComments, { ...thread, per_page: 100 }),
    authorOf(octokit),
  ])
  // The author must match too: anyone can post our marker, and could then edit what we write into that comment.
  const ours = comments.find((comment) => comment.user?.login === author && comment.body?.startsWith(marker))
  if (ours) await issues.updateComment({ ...context.repo, comment_id: ours.id, body })
  else await issues.createComment({ ...thread, body })
}

/** Returns the token's login. It asks GraphQL, because REST cannot name the owner of a job's or an App's token. */
async function authorOf(octokit: Octokit): Promise<string> {
  const { viewer } = await octokit.graphql<{ viewer: { login: string } }>('{ viewer { login } }')
  return viewer.login
}

function isRefusal(error: unknown): boolean {
  return error instanceof Error && 'status' in error && [401, 403, 404].includes(Number(error.status))
}
