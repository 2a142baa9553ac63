// One process, so that every test shares one browser.
import './access.test.js'
import './console.test.js'
import './sessions.test.js'
import './records.test.js'
import './faults.test.js'
