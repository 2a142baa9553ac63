/* global module */

module.exports = { extraFiles: ['agentdeck-surface.json', 'THIRD-PARTY-NOTICES.txt'] }
