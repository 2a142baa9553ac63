// Other machines, as network namespaces.
import { readlink } from 'node:fs/promises'

/** A second machine, with a data folder of its own. Gives the words that run a command on it. */
export async function laptop(desk) {
  const { pid } = desk.start('unshare', '--net', 'sleep', 'infinity')
  const network = (of) => readlink(`/proc/${of}/ns/net`)
  await desk.until('the namespace', async () => (await network(pid)) !== (await network('self')))
  const there = ['nsenter', '--net', '--target', `${pid}`, 'env', `DECKWIRE_HOME=${desk.home}/laptop`]
  await desk.run(...there, 'ip', 'link', 'set', 'lo', 'up')
  return { pid, there }
}

/** The same, on a link of its own to this one. It is 192.0.2.1, and this machine 192.0.2.2 on `guest`. */
export async function linkedLaptop(desk) {
  const { pid, there } = await laptop(desk)
  await desk.run('ip', 'link', 'add', 'guest', 'type', 'veth', 'peer', 'name', 'host', 'netns', `${pid}`)
  desk.atEnd(() => desk.run('ip', 'link', 'delete', 'guest'))
  await desk.run('sh', '-c', 'ip address add 192.0.2.2/24 dev guest && ip link set guest up')
  await desk.run(...there, 'sh', '-c', 'ip address add 192.0.2.1/24 dev host && ip link set host up')
  return there
}
