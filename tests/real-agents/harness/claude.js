// Claude Code at a desk: signed in to the mock model, and running in a terminal.
import { mkdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { programOf } from './agents.js'

const KEY = 'sk-ant-mock-00000000000000000000'
let terminalCount = 0

/** Sets the environment and files with which any Claude Code starts without a question. */
export async function signIn(desk, { hasSubscription = false } = {}) {
  Object.assign(desk.env, {
    ANTHROPIC_BASE_URL: desk.model.url,
    [hasSubscription ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_API_KEY']: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    ENABLE_TOOL_SEARCH: 'false',
  })
  await desk.write('.claude.json', {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)] },
    projects: { [desk.project]: { hasTrustDialogAccepted: true } },
  })
}

/** Makes `agent` the desk's `claude` command. */
export async function putOnPath(desk, agent) {
  const bin = join(desk.home, agent)
  await mkdir(bin)
  await symlink(programOf(agent), join(bin, 'claude'))
  desk.env.PATH = `${bin}:${desk.env.PATH}`
}

/** Runs a command that starts Claude Code in tmux, and waits until it takes input. */
export async function openTerminal(desk, ...command) {
  const socket = join(desk.home, `tmux-${++terminalCount}`)
  const tmux = (...args) => desk.run('tmux', '-S', socket, '-f', '/dev/null', ...args)
  await tmux('new-session', '-d', '-x', '140', '-y', '60', ...command)
  desk.atEnd(() => tmux('kill-server').catch(() => {}))
  const screen = () => tmux('capture-pane', '-p')
  desk.evidence.terminal = screen
  const shows = (part) => desk.until(`"${part}" in the terminal`, async () => (await screen()).includes(part))
  await shows('❯')
  return {
    pid: Number(await tmux('display-message', '-p', '#{pane_pid}')),
    screen,
    shows,
    /** Presses a key at the dialog for `command`, until it closes: a new dialog ignores keys. */
    async answer(command, key) {
      const isOpen = async () => {
        const lines = (await screen()).split('\n').map((line) => line.trim())
        return lines.includes(command) && lines.includes('Do you want to proceed?')
      }
      await desk.until(`the dialog for ${command}`, isOpen)
      let pressedAt = 0
      await desk.until(`the dialog for ${command} to close`, async () => {
        if (!(await isOpen())) return true
        if (Date.now() - pressedAt < 2000) return false
        await tmux('send-keys', key)
        pressedAt = Date.now()
      })
    },
    /** Enter is sent apart, since Claude takes it for a line break inside a burst of keys. */
    async submit(text) {
      await tmux('send-keys', '-l', text)
      await shows(text)
      await tmux('send-keys', 'Enter')
    },
  }
}
