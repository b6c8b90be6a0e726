const SHORTEST_TOKEN = 20

/** A URL's user name is a token if it is long, as in `https://<token>@github.com`. Azure DevOps's short one is not. */
export function looksLikeToken(userName: string): boolean {
  return userName.length >= SHORTEST_TOKEN
}
