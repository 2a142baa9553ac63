// For each `[keys, body in hex, calls]` that it reads, it prints the CPU µs of a `decryptPush`, and the headline.
import { createInterface } from 'node:readline'

import { decryptPush } from '../../../bindings/node/dist/esm.mjs'

for await (const line of createInterface(process.stdin)) {
  const [keys, hex, calls] = JSON.parse(line)
  const [body, before] = [Buffer.from(hex, 'hex'), process.cpuUsage()]
  let message
  for (let call = 0; call < calls; call++) message = decryptPush(keys, body)
  const { user, system } = process.cpuUsage(before)
  console.log(JSON.stringify([(user + system) / calls, message.headline]))
}
