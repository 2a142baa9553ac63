/* global module */

// Copies Deckwire's addon and the integration manifest beside the bundle.
module.exports = { prebuilds: ['deckwire'], extraFiles: ['agentdeck-surface.json'] }
