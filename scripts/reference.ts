// Writes docs/reference.md from action.yml and scripts/reference/. With --check it only says whether the page is current.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { format, resolveConfig } from 'prettier'
import { parse } from 'yaml'

type Entries = Record<string, { description: string; default?: string }>

const root = join(import.meta.dirname, '..')
const read = (path: string): string => readFileSync(join(root, path), 'utf8')
const page = join(root, 'docs', 'reference.md')
const actionText = read('action.yml')
const action: { inputs: Entries; outputs: Entries } = parse(actionText)
const forms: Record<string, string> = parse(read('scripts/reference/forms.yaml'))

const unmatched = [...Object.keys(action.inputs), ...Object.keys(forms)].filter(
  (name) => !(name in action.inputs && name in forms),
)
if (unmatched.length > 0)
  throw new Error(`Only one of action.yml and scripts/reference/forms.yaml has: ${unmatched.join(', ')}`)

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
  return [head, head.map(() => '---'), ...rows].map(line).join('\n')
}

/** Returns a heading and a table for each `# Group` comment among the inputs. */
function inputTables(): string {
  const section = actionText.slice(actionText.indexOf('\ninputs:'), actionText.indexOf('\noutputs:'))
  const groups = section.split(/^ {2}(?=# )/m).slice(1)
  return groups
    .map((group) => {
      const inputs: Entries = parse(group)
      const rows = Object.entries(inputs).map(([name, input]) => [
        `\`${name}\``,
        input.description + (input.default ? ` Default: \`${input.default}\`.` : ''),
        forms[name] ?? '',
      ])
      return `##${group.slice(0, group.indexOf('\n'))}\n\n${table(['Input', 'Meaning', 'Accepts'], rows)}`
    })
    .join('\n\n')
}

function outputTable(): string {
  const rows = Object.entries(action.outputs).map(([name, output]) => [`\`${name}\``, output.description])
  return table(['Output', 'Value'], rows)
}

const body = read('scripts/reference/template.md')
  .replace('<!-- inputs -->', inputTables)
  .replace('<!-- outputs -->', outputTable)
const markdown = `<!-- Generated from action.yml and scripts/reference/ by \`npm run docs\`. -->\n\n${body}`
const wanted = await format(markdown, { ...(await resolveConfig(page)), filepath: page })

if (!process.argv.includes('--check')) {
  writeFileSync(page, wanted)
} else if (!existsSync(page) || readFileSync(page, 'utf8') !== wanted) {
  console.error('docs/reference.md does not match action.yml and scripts/reference/. Run: npm run docs')
  process.exitCode = 1
}
