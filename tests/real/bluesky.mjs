// Bluesky's own PLC directory, PDS and AppView. SETTLED_PORT answers once all three are up.
import dns from 'node:dns'
import http from 'node:http'
import { syncBuiltinESMExports } from 'node:module'
import net from 'node:net'

// They would listen on every interface and look foreign handles up in DNS. Keep both on loopback.
const isLocal = (host) => !host || ['localhost', '127.0.0.1', '::1'].includes(host)
const { listen } = net.Server.prototype
net.Server.prototype.listen = function (first, ...rest) {
  const options = typeof first === 'object' ? first : { port: first }
  return listen.call(this, { ...options, host: '127.0.0.1' }, ...rest.filter((arg) => typeof arg === 'function'))
}
const { connect } = net.Socket.prototype
net.Socket.prototype.connect = function (...args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args
  const host = typeof first === 'object' ? first.host : typeof second === 'string' ? second : undefined
  if (isLocal(host)) return connect.apply(this, args)
  process.nextTick(() => this.destroy(new Error(`Loopback only, not ${host}`)))
  return this
}
dns.promises.resolveTxt = async (name) => {
  throw new Error(`Loopback only, not ${name}`)
}
syncBuiltinESMExports()

const { TestNetwork } = await import('@atproto/dev-env')
const port = (name) => Number(process.env[`${name}_PORT`])
const network = await TestNetwork.create({
  dbPostgresSchema: 'dev',
  plc: { port: port('PLC') },
  pds: { port: port('PDS'), hostname: 'localhost' },
  bsky: { port: port('APPVIEW'), publicUrl: `http://localhost:${port('APPVIEW')}` },
})

// ?feed=URI&post=URI... sets what a custom feed picks, and answers with the DID of the server that hosts it.
const picks = new Map()
const hosts = new Map()
async function pick(feed, posts) {
  picks.set(feed, posts.map((post) => ({ post })))
  const skeleton = async () => ({ encoding: 'application/json', body: { feed: picks.get(feed) } })
  if (!hosts.has(feed)) hosts.set(feed, await network.createFeedGen({ [feed]: skeleton }))
  return hosts.get(feed).did
}

// Each answer waits until the AppView has taken in all that was written to the PDS. No mail is sent here, so
// ?verify=DID answers with the code that would verify that account's address.
http
  .createServer(async (request, response) => {
    const query = new URL(request.url, 'http://localhost').searchParams
    if (query.has('feed')) return response.end(await pick(query.get('feed'), query.getAll('post')))
    const did = query.get('verify')
    const accounts = network.pds.ctx.accountManager
    const token = did ? await accounts.createEmailToken(did, 'confirm_email') : ''
    network.processAll(60_000).then(
      () => response.end(token),
      (error) => response.writeHead(500).end(String(error)),
    )
  })
  .listen(port('SETTLED'))
